//! The path of every call: catalog, policy, approval, journal, apply and exit.
