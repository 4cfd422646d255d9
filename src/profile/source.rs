//! The source that a profile carries, so that its reports need no other file.

use bstr::BString;

use super::Line;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routine {
    /// The file that it came from: under the virtual clock only the file's name. Empty if there was none.
    pub path: String,
    /// Every line, run or not. Empty if the source is not known.
    pub source: Vec<SourceLine>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceLine {
    /// Without its line end.
    pub text: BString,
    /// Its owning label and its offset.
    pub line: Line,
    /// Whether coverage should expect it to run.
    pub has_code: bool,
    /// How many IF arguments and postconditionals it has.
    pub branches: u32,
}
