//! Files in any place.
