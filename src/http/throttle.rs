use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

const PER_MINUTE: NonZeroU32 = NonZeroU32::new(10).unwrap();
const TIDY_ABOVE: usize = 4096;

/// Counts each address's tries at a secret.
pub struct Throttle(DefaultKeyedRateLimiter<IpAddr>);

impl Throttle {
    pub const WAIT_SECONDS: &str = "6";

    pub fn new() -> Self {
        Self(RateLimiter::keyed(Quota::per_minute(PER_MINUTE)))
    }

    pub fn allows(&self, client: IpAddr) -> bool {
        if self.0.len() > TIDY_ABOVE {
            self.0.retain_recent();
        }
        let holder = match client {
            // One household has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        self.0.check_key(&holder).is_ok()
    }
}
