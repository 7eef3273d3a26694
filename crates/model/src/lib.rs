//! Names, errors, plans, the tool trait and the read-only view of a host.
