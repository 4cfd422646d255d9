//! A profile as the nodes of a global, relative to its target. `docs/profile.md` gives the layout.
//!
//! GT.M's nodes are exactly GT.M's. All others have a first subscript that begins with `*`, and `ABOUT` counts every
//! node, so that a profile which was cut short, or has other data in it, is known for what it is.

mod collect;
mod fields;
mod read;
mod tree;
mod write;

pub use collect::Collector;

/// How much of a profile is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Exactly the nodes that GT.M writes.
    Gtm,
    Full,
}

const VERSION: u64 = 1;

const RUN: &str = "*RUN";
const CHILDREN: &str = "*CHILDREN";
const FOR_LOOP: &str = "FOR_LOOP";

/// Of the subscripts that begin with `*` it collates first, so a dump that is cut short still has it.
pub(super) const ABOUT: &str = "*ABOUT";
const BRANCH: &str = "*BRANCH";
const GLOBAL: &str = "*GLOBAL";
const LABEL: &str = "*LABEL";
const RECURSION: &str = "*RECURSION";
const SOURCE: &str = "*SOURCE";
const TEXT: &str = "*TEXT";
const TREE: &str = "*TREE";
const WAIT: &str = "*WAIT";

/// The value of the `ABOUT` node: `mvm:version:nodes:lines`.
pub(super) struct Seal {
    /// How many nodes the profile has, this one included.
    pub nodes: u64,
    /// The sum of its line counts, which changes if a later `VIEW "TRACE"` writes over it.
    pub lines: u64,
}

impl Seal {
    fn to_value(&self) -> crate::value::Value {
        format!("mvm:{VERSION}:{}:{}", self.nodes, self.lines).into()
    }

    pub fn parse(value: &[u8]) -> anyhow::Result<Seal> {
        let mut fields = fields::Fields::new(value, b':');
        anyhow::ensure!(fields.next()? == b"mvm", "mvm did not write it");
        let version: u64 = fields.number()?;
        anyhow::ensure!(version == VERSION, "its format is version {version}, and this mvm reads version {VERSION}");
        Ok(Seal { nodes: fields.number()?, lines: fields.number()? })
    }
}
