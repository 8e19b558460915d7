//! A range of n-gram lengths, as flags spell it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `2-5`, `3`, or `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Orders {
    pub shortest: usize,
    pub longest: usize,
}

impl Orders {
    pub const NONE: Self = Self {
        shortest: 0,
        longest: 0,
    };
    const LIMIT: usize = 16;

    /// Refuses lengths that no spelling gives.
    pub fn check(self, flag: &str) -> quire_core::Result<()> {
        let invalid =
            |cure| quire_core::Error::usage(format!("invalid value {self} for {flag}")).hint(cure);
        self.to_string().parse::<Self>().map(drop).map_err(invalid)
    }

    pub const fn up_to(longest: usize) -> Self {
        Self {
            shortest: 1,
            longest,
        }
    }
}

impl FromStr for Orders {
    type Err = String;

    fn from_str(spelled: &str) -> Result<Self, String> {
        if ["none", "off", "0"].contains(&spelled) {
            return Ok(Self::NONE);
        }
        let (shortest, longest) = spelled.split_once('-').unwrap_or((spelled, spelled));
        match (shortest.parse(), longest.parse()) {
            (Ok(shortest), Ok(longest))
                if 1 <= shortest && shortest <= longest && longest <= Self::LIMIT =>
            {
                Ok(Self { shortest, longest })
            }
            _ => Err(format!(
                "give lengths from 1 to {}, such as 1-2 or 3, or none",
                Self::LIMIT
            )),
        }
    }
}

impl fmt::Display for Orders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::NONE {
            f.write_str("none")
        } else {
            write!(f, "{}-{}", self.shortest, self.longest)
        }
    }
}

impl From<Orders> for String {
    fn from(orders: Orders) -> Self {
        orders.to_string()
    }
}

impl TryFrom<String> for Orders {
    type Error = String;

    fn try_from(spelled: String) -> Result<Self, String> {
        spelled.parse()
    }
}
