//! Device parameters: GT.M's keywords and abbreviations, and the commands that take each.

use crate::error::{Code, Error, Result};
use crate::value::{Digits, Value};

/// `keyword` or `keyword=value`, as the program gave it.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub keyword: Value,
    pub value: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Append,
    CEnable,
    Chset,
    ClearScreen,
    Command,
    Convert,
    CTrap,
    Delete,
    Destroy,
    DownScroll,
    Echo,
    EmptyTerminates,
    EraseLine,
    Escape,
    Exception,
    Fflf,
    Fifo,
    Filter,
    Fixed,
    Flush,
    Follow,
    Independent,
    Length,
    NewVersion,
    Parse,
    PassThrough,
    /// The permissions of the owner, the group or the world, which start at this bit of a file's mode.
    Permissions(u8),
    ReadOnly,
    RecordSize,
    Rename,
    Replace,
    Rewind,
    Seek,
    Shell,
    Stderr,
    Stream,
    Terminator,
    Timeout,
    Truncate,
    TypeAhead,
    UpScroll,
    Variable,
    Width,
    Wrap,
    WriteOnly,
    X,
    Y,
    /// It means nothing to the devices that mvm has.
    Ignored,
    Unsupported(&'static str),
}

/// A parameter that has been recognised.
pub struct Setting {
    pub key: Key,
    /// False for the keyword's NO form.
    pub on: bool,
    /// Empty if the keyword takes none.
    pub value: Value,
}

pub const OPEN: u8 = 1;
pub const USE: u8 = 2;
pub const CLOSE: u8 = 4;
/// It takes a value, except in its NO form.
const VALUE: u8 = 8;
/// It has a NO form.
const NO: u8 = 16;

/// Spellings, of which the first to match wins. A final `*` stands for any ending.
const KEYWORDS: &[(&[&str], Key, u8)] = &[
    (&["NEW*"], Key::NewVersion, OPEN),
    (&["READ", "READONLY"], Key::ReadOnly, OPEN | NO),
    (&["WI*", "ZWID*"], Key::Width, USE | VALUE),
    (&["WR", "WRAP", "ZWRA*"], Key::Wrap, OPEN | USE | NO),
    (&["EC*"], Key::Echo, USE | NO),
    (&["EXC*", "ZEX*"], Key::Exception, OPEN | USE | CLOSE | VALUE),
    (&["AP*"], Key::Append, OPEN),
    (&["CE*"], Key::CEnable, USE | NO),
    (&["CHS*", "ICHSET", "OCHSET"], Key::Chset, OPEN | USE | VALUE),
    (&["CLE*"], Key::ClearScreen, USE),
    (&["COMM*"], Key::Command, OPEN | VALUE),
    (&["CONV*"], Key::Convert, USE | NO),
    (&["CT*"], Key::CTrap, USE | VALUE),
    (&["DELE*"], Key::Delete, CLOSE),
    (&["DEST*"], Key::Destroy, CLOSE | NO),
    (&["DOW*"], Key::DownScroll, USE),
    (&["EMPT*"], Key::EmptyTerminates, OPEN | USE | NO),
    (&["ERASEL*"], Key::EraseLine, USE),
    (&["ES*"], Key::Escape, USE | NO),
    (&["FFLF"], Key::Fflf, OPEN | USE | NO),
    (&["FIF*"], Key::Fifo, OPEN),
    (&["FIL*", "ZFIL*"], Key::Filter, USE | VALUE | NO),
    (&["FIX*"], Key::Fixed, OPEN | NO),
    (&["FLU*"], Key::Flush, USE),
    (&["FOL*"], Key::Follow, OPEN | USE | NO),
    (&["INDE*"], Key::Independent, OPEN),
    (&["LE*", "ZLEN*"], Key::Length, USE | VALUE),
    (&["PARS*"], Key::Parse, OPEN),
    (&["PAST*"], Key::PassThrough, USE | NO),
    (&["O", "OW*", "PRO*", "S", "SY*"], Key::Permissions(6), OPEN | CLOSE | VALUE),
    (&["G", "GROUP"], Key::Permissions(3), OPEN | CLOSE | VALUE),
    (&["W", "WO*"], Key::Permissions(0), OPEN | CLOSE | VALUE),
    (&["REC*"], Key::RecordSize, OPEN | VALUE),
    (&["REN*"], Key::Rename, CLOSE | VALUE),
    (&["REP*"], Key::Replace, CLOSE | VALUE),
    (&["REW*", "INREWIND"], Key::Rewind, OPEN | USE | CLOSE),
    (&["SEE*", "INSEEK"], Key::Seek, OPEN | USE | VALUE),
    (&["SHEL*"], Key::Shell, OPEN | VALUE),
    (&["STDE*"], Key::Stderr, OPEN | VALUE),
    (&["ST", "STR*"], Key::Stream, OPEN | NO),
    (&["TE*"], Key::Terminator, USE | VALUE | NO),
    (&["TIM*"], Key::Timeout, CLOSE | VALUE),
    (&["TRU*"], Key::Truncate, OPEN | USE | NO),
    (&["TY*"], Key::TypeAhead, USE | NO),
    (&["UP*"], Key::UpScroll, USE),
    (&["VA*"], Key::Variable, OPEN),
    (&["WRITE", "WRITEONLY*"], Key::WriteOnly, OPEN | NO),
    (&["X"], Key::X, USE | VALUE),
    (&["Y"], Key::Y, USE | VALUE),
    (&["KEY", "IKEY", "OKEY"], Key::Unsupported("encrypted devices"), OPEN | USE | VALUE),
    (&["UI*"], Key::Unsupported("the UIC device parameter"), OPEN | CLOSE | VALUE),
    (&["OUTREWIND", "OUTSEEK"], Key::Unsupported("seeking in standard output"), OPEN | USE),
    // Terminals.
    (&["CA*"], Key::Ignored, OPEN | USE | NO),
    (&["ED*", "HOS*", "HU*", "IN*", "OV*", "READS*", "TT*", "WA*"], Key::Ignored, USE | NO),
    // Sockets.
    (&["AT*", "CONN*", "DELI*", "DET*", "IOE*", "LI*", "MORE*", "OPTIONS"], Key::Ignored, OPEN | USE | VALUE | NO),
    (&["SO*", "ZB*", "ZFF", "ZI*", "ZLIS*"], Key::Ignored, OPEN | USE | CLOSE | VALUE),
    (&["ZD*", "ZNODELAY", "ZNOFF"], Key::Ignored, OPEN | USE),
    // Files, tapes and print queues, mostly of other systems.
    (&["ALLO*", "BL*", "EXT*", "PAD", "RFM"], Key::Ignored, OPEN | VALUE),
    (&["BIGRECORD", "CONT*", "M", "NU*", "PRM*", "SE*", "SH", "SHAR*"], Key::Ignored, OPEN | NO),
    (&["EB*", "RCHK*", "WC*"], Key::Ignored, OPEN | USE | NO),
    (&["F", "FIE*", "LAB*", "SPA*"], Key::Ignored, OPEN | USE | CLOSE | VALUE),
    (&["FLA*", "HOL*", "LOW*", "NOTI*", "PAG*", "SPO*", "SU*"], Key::Ignored, CLOSE | NO),
    (&["LOGF*", "LOGQ*", "QUE*", "US*"], Key::Ignored, CLOSE | VALUE),
];

fn look_up(keyword: &[u8]) -> Option<(Key, u8)> {
    let initial = keyword.first()?.to_ascii_uppercase();
    let matches = |spelling: &[u8]| match spelling {
        [first, ..] if *first != initial => false,
        [start @ .., b'*'] => keyword.get(..start.len()).is_some_and(|part| part.eq_ignore_ascii_case(start)),
        _ => keyword.eq_ignore_ascii_case(spelling),
    };
    let row = KEYWORDS.iter().find(|(spellings, ..)| spellings.iter().any(|spelling| matches(spelling.as_bytes())));
    row.map(|&(_, key, traits)| (key, traits))
}

impl Setting {
    /// Checks the parameters of a `command`, which is `OPEN`, `USE` or `CLOSE`.
    pub fn parse_all(parameters: &[Parameter], command: u8) -> Result<Vec<Setting>> {
        parameters.iter().map(|parameter| Setting::parse(parameter, command)).collect()
    }

    fn parse(Parameter { keyword, value }: &Parameter, command: u8) -> Result<Setting> {
        let mut digits = Digits::new();
        let text = keyword.text(&mut digits);
        let negated = match text {
            [b'N' | b'n', b'O' | b'o', rest @ ..] | [b'Z' | b'z', b'N' | b'n', b'O' | b'o', rest @ ..] => {
                look_up(rest).filter(|(_, traits)| traits & NO != 0)
            }
            _ => None,
        };
        let on = negated.is_none();
        let Some((key, traits)) = negated.or_else(|| look_up(text)) else {
            return Err(Error::new(Code::DEVPARUNK, format!("{keyword} is not a device parameter")));
        };
        if traits & command == 0 {
            return Err(Error::new(Code::DEVPARINAP, format!("this command does not take the parameter {keyword}")));
        }
        if on && traits & VALUE != 0 && value.is_none() {
            return Err(Error::new(Code::DEVPARVALREQ, format!("the device parameter {keyword} needs a value")));
        }
        let value = value.clone().unwrap_or(Value::EMPTY);
        match key {
            Key::Unsupported(feature) => Err(Error::unsupported(feature)),
            Key::Chset if value.to_vec().to_ascii_uppercase().starts_with(b"UTF") => {
                Err(Error::unsupported(format_args!("CHSET=\"{value}\": devices carry bytes, as in GT.M's M mode")))
            }
            _ => Ok(Setting { key, on, value }),
        }
    }

    /// The value of WIDTH or LENGTH, which may not be negative.
    pub fn size(&self) -> Result<i64> {
        match self.value.to_int()? {
            size @ 0.. => Ok(super::page::coordinate(size)),
            size => Err(Error::new(Code::DEVPARMNEG, format!("a device parameter is negative: {size}"))),
        }
    }
}

/// The value of the last setting of `key`, unless that is its NO form.
pub fn find(settings: &[Setting], key: Key) -> Option<&Value> {
    settings.iter().rfind(|setting| setting.key == key).filter(|setting| setting.on).map(|setting| &setting.value)
}

pub fn has(settings: &[Setting], key: Key) -> bool {
    find(settings, key).is_some()
}
