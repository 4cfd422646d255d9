//! How commands, functions and special variables are spelled. Case never matters.
//!
//! A standard word is written in full or by its one abbreviation. A word that starts with Z may be cut anywhere, and
//! then means the first entry of its table that it begins, as in GT.M; so the tables' order matters.

use super::tree::Verb;
use super::{Function, Special};

use Meaning::{Known, LeftOut, Unknown};

#[derive(Clone, Copy)]
pub enum Meaning<T> {
    Known(T),
    /// GT.M has it, and mvm does not.
    LeftOut,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Word {
    Verb(Verb),
    Break,
    Else,
    For,
    Halt,
    /// `H`.
    HaltOrHang,
    Quit,
    TCommit,
    TRestart,
    TRollback,
    ZContinue,
    ZHalt,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Plain(Function),
    Select,
    Text,
}

/// Room for the longest word.
type Capitals = [u8; 16];

fn capitals<'c>(word: &[u8], room: &'c mut Capitals) -> &'c [u8] {
    let Some(room) = room.get_mut(..word.len()) else { return &[] };
    room.iter_mut().zip(word).for_each(|(capital, letter)| *capital = letter.to_ascii_uppercase());
    room
}

fn by_prefix<T: Copy>(word: &[u8], table: &[(&str, Option<T>)]) -> Meaning<T> {
    let entry = table.iter().find(|(name, _)| !word.is_empty() && name.as_bytes().starts_with(word));
    entry.map_or(Unknown, |(_, meaning)| meaning.map_or(LeftOut, Known))
}

pub fn command(word: &[u8]) -> Meaning<Word> {
    Known(match capitals(word, &mut Capitals::default()) {
        b"B" | b"BREAK" => Word::Break,
        b"C" | b"CLOSE" => Word::Verb(Verb::Close),
        b"D" | b"DO" => Word::Verb(Verb::Do),
        b"E" | b"ELSE" => Word::Else,
        b"F" | b"FOR" => Word::For,
        b"G" | b"GOTO" => Word::Verb(Verb::Goto),
        b"H" => Word::HaltOrHang,
        b"HALT" => Word::Halt,
        b"HANG" => Word::Verb(Verb::Hang),
        b"I" | b"IF" => Word::Verb(Verb::If),
        b"J" | b"JOB" => Word::Verb(Verb::Job),
        b"K" | b"KILL" => Word::Verb(Verb::Kill),
        b"L" | b"LOCK" => Word::Verb(Verb::Lock),
        b"M" | b"MERGE" => Word::Verb(Verb::Merge),
        b"N" | b"NEW" => Word::Verb(Verb::New),
        b"O" | b"OPEN" => Word::Verb(Verb::Open),
        b"Q" | b"QUIT" => Word::Quit,
        b"R" | b"READ" => Word::Verb(Verb::Read),
        b"S" | b"SET" => Word::Verb(Verb::Set),
        b"TC" | b"TCOMMIT" => Word::TCommit,
        b"TRE" | b"TRESTART" => Word::TRestart,
        b"TRO" | b"TROLLBACK" => Word::TRollback,
        b"TS" | b"TSTART" => Word::Verb(Verb::TStart),
        b"U" | b"USE" => Word::Verb(Verb::Use),
        b"V" | b"VIEW" => Word::Verb(Verb::View),
        b"W" | b"WRITE" => Word::Verb(Verb::Write),
        b"X" | b"XECUTE" => Word::Verb(Verb::Xecute),
        word => return by_prefix(word, Z_COMMANDS),
    })
}

const Z_COMMANDS: &[(&str, Option<Word>)] = &[
    ("ZALLOCATE", None),
    ("ZATTACH", None),
    ("ZBREAK", None),
    ("ZC", Some(Word::ZContinue)),
    ("ZCOMPILE", None),
    ("ZCONTINUE", Some(Word::ZContinue)),
    ("ZDEALLOCATE", None),
    ("ZEDIT", None),
    ("ZGOTO", Some(Word::Verb(Verb::ZGoto))),
    ("ZHELP", None),
    ("ZHALT", Some(Word::ZHalt)),
    ("ZKILL", Some(Word::Verb(Verb::ZKill))),
    ("ZLINK", Some(Word::Verb(Verb::ZLink))),
    ("ZMESSAGE", Some(Word::Verb(Verb::ZMessage))),
    ("ZPRINT", Some(Word::Verb(Verb::ZPrint))),
    ("ZRUPDATE", None),
    ("ZSHOW", Some(Word::Verb(Verb::ZShow))),
    ("ZSTEP", None),
    ("ZSYSTEM", Some(Word::Verb(Verb::ZSystem))),
    ("ZTCOMMIT", None),
    ("ZTRIGGER", None),
    ("ZTSTART", None),
    ("ZWRITE", Some(Word::Verb(Verb::ZWrite))),
    ("ZWITHDRAW", Some(Word::Verb(Verb::ZKill))),
];

pub fn function(word: &[u8]) -> Meaning<Callee> {
    Known(match capitals(word, &mut Capitals::default()) {
        b"A" | b"ASCII" => Callee::Plain(Function::Ascii),
        b"C" | b"CHAR" => Callee::Plain(Function::Char),
        b"D" | b"DATA" => Callee::Plain(Function::Data),
        b"E" | b"EXTRACT" => Callee::Plain(Function::Extract),
        b"F" | b"FIND" => Callee::Plain(Function::Find),
        b"FN" | b"FNUMBER" => Callee::Plain(Function::FNumber),
        b"G" | b"GET" => Callee::Plain(Function::Get),
        b"I" | b"INCR" | b"INCREMENT" => Callee::Plain(Function::Increment),
        b"J" | b"JUSTIFY" => Callee::Plain(Function::Justify),
        b"L" | b"LENGTH" => Callee::Plain(Function::Length),
        b"N" | b"NEXT" => Callee::Plain(Function::Next),
        b"NA" | b"NAME" => Callee::Plain(Function::Name),
        b"O" | b"ORDER" => Callee::Plain(Function::Order),
        b"P" | b"PIECE" => Callee::Plain(Function::Piece),
        b"Q" | b"QUERY" => Callee::Plain(Function::Query),
        b"QL" | b"QLENGTH" => Callee::Plain(Function::QLength),
        b"QS" | b"QSUBSCRIPT" => Callee::Plain(Function::QSubscript),
        b"R" | b"RANDOM" => Callee::Plain(Function::Random),
        b"RE" | b"REVERSE" => Callee::Plain(Function::Reverse),
        b"S" | b"SELECT" => Callee::Select,
        b"ST" | b"STACK" => Callee::Plain(Function::Stack),
        b"T" | b"TEXT" => Callee::Text,
        b"TR" | b"TRANSLATE" => Callee::Plain(Function::Translate),
        b"V" | b"VIEW" => Callee::Plain(Function::View),
        word => return by_prefix(word, Z_FUNCTIONS),
    })
}

const Z_FUNCTIONS: &[(&str, Option<Callee>)] = &[
    ("ZASCII", Some(Callee::Plain(Function::Ascii))),
    ("ZAHANDLE", None),
    ("ZATRANSFORM", None),
    ("ZAUDITLOG", None),
    ("ZBITAND", Some(Callee::Plain(Function::ZBitAnd))),
    ("ZBITCOUNT", Some(Callee::Plain(Function::ZBitCount))),
    ("ZBITFIND", Some(Callee::Plain(Function::ZBitFind))),
    ("ZBITGET", Some(Callee::Plain(Function::ZBitGet))),
    ("ZBITLENGTH", Some(Callee::Plain(Function::ZBitLen))),
    ("ZBITNOT", Some(Callee::Plain(Function::ZBitNot))),
    ("ZBITOR", Some(Callee::Plain(Function::ZBitOr))),
    ("ZBITSET", Some(Callee::Plain(Function::ZBitSet))),
    ("ZBITSTR", Some(Callee::Plain(Function::ZBitStr))),
    ("ZBITXOR", Some(Callee::Plain(Function::ZBitXor))),
    ("ZCHAR", Some(Callee::Plain(Function::Char))),
    ("ZCONVERT", Some(Callee::Plain(Function::ZConvert))),
    ("ZCOLLATE", None),
    ("ZD", Some(Callee::Plain(Function::ZDate))),
    ("ZDATA", None),
    ("ZDATE", Some(Callee::Plain(Function::ZDate))),
    ("ZEXTRACT", Some(Callee::Plain(Function::Extract))),
    ("ZFIND", Some(Callee::Plain(Function::Find))),
    ("ZGETJPI", Some(Callee::Plain(Function::ZGetJpi))),
    ("ZINCREMENT", Some(Callee::Plain(Function::Increment))),
    ("ZJUSTIFY", Some(Callee::Plain(Function::Justify))),
    ("ZJOBEXAM", None),
    ("ZLENGTH", Some(Callee::Plain(Function::Length))),
    ("ZMESSAGE", Some(Callee::Plain(Function::ZMessage))),
    ("ZPREVIOUS", Some(Callee::Plain(Function::ZPrevious))),
    ("ZPARSE", Some(Callee::Plain(Function::ZParse))),
    ("ZPEEK", None),
    ("ZPIECE", Some(Callee::Plain(Function::Piece))),
    ("ZQGBLMOD", None),
    ("ZSEARCH", Some(Callee::Plain(Function::ZSearch))),
    ("ZSIGPROC", Some(Callee::Plain(Function::ZSigProc))),
    ("ZSOCKET", None),
    ("ZSUBSTR", Some(Callee::Plain(Function::ZSubstr))),
    ("ZSYSLOG", None),
    ("ZTRANSLATE", Some(Callee::Plain(Function::Translate))),
    ("ZTRIGGER", None),
    ("ZTRNLNM", Some(Callee::Plain(Function::ZTrnLnm))),
    ("ZWIDTH", Some(Callee::Plain(Function::ZWidth))),
    ("ZWRITE", Some(Callee::Plain(Function::ZWrite))),
];

pub fn special(word: &[u8]) -> Meaning<Special> {
    Known(match capitals(word, &mut Capitals::default()) {
        b"D" | b"DEVICE" => Special::Device,
        b"EC" | b"ECODE" => Special::ECode,
        b"ES" | b"ESTACK" => Special::EStack,
        b"ET" | b"ETRAP" => Special::ETrap,
        b"H" | b"HOROLOG" => Special::Horolog,
        b"I" | b"IO" => Special::Io,
        b"J" | b"JOB" => Special::Job,
        b"K" | b"KEY" => Special::Key,
        b"P" | b"PRINCIPAL" => Special::Principal,
        b"Q" | b"QUIT" => Special::Quit,
        b"R" | b"REFERENCE" => Special::Reference,
        b"S" | b"STORAGE" => Special::Storage,
        b"ST" | b"STACK" => Special::Stack,
        b"SY" | b"SYSTEM" => Special::System,
        b"T" | b"TEST" => Special::Test,
        b"TL" | b"TLEVEL" => Special::TLevel,
        b"TR" | b"TRESTART" => Special::TRestart,
        b"X" => Special::X,
        b"Y" => Special::Y,
        word => return by_prefix(word, Z_SPECIALS),
    })
}

const Z_SPECIALS: &[(&str, Option<Special>)] = &[
    ("ZA", Some(Special::ZA)),
    ("ZALLOCSTOR", None),
    ("ZAUDIT", None),
    ("ZB", Some(Special::ZB)),
    ("ZCSTATUS", None),
    ("ZCHSET", Some(Special::ZChset)),
    ("ZCLOSE", Some(Special::ZClose)),
    ("ZCMDLINE", Some(Special::ZCmdLine)),
    ("ZCOMPILE", None),
    ("ZDIRECTORY", Some(Special::ZDirectory)),
    ("ZDATEFORM", None),
    ("ZERROR", Some(Special::ZError)),
    ("ZEDITOR", None),
    ("ZEOF", Some(Special::ZEof)),
    ("ZGBLDIR", Some(Special::ZGblDir)),
    ("ZHOROLOG", Some(Special::ZHorolog)),
    ("ZININTERRUPT", Some(Special::ZInInterrupt)),
    ("ZINTERRUPT", Some(Special::ZInterrupt)),
    ("ZIO", Some(Special::ZIo)),
    ("ZJOB", Some(Special::ZJob)),
    ("ZKEY", None),
    ("ZLEVEL", Some(Special::ZLevel)),
    ("ZMALLOCLIM", None),
    ("ZMAXTPTIMEOUT", None),
    ("ZMODE", Some(Special::ZMode)),
    ("ZONLNRLBK", None),
    ("ZPOSITION", Some(Special::ZPosition)),
    ("ZPATNUMERIC", None),
    ("ZPIN", None),
    ("ZPOUT", None),
    ("ZPROMPT", Some(Special::ZPrompt)),
    ("ZQUIT", None),
    ("ZREALSTORE", None),
    ("ZRELDATE", None),
    ("ZROUTINES", Some(Special::ZRoutines)),
    ("ZSTATUS", Some(Special::ZStatus)),
    ("ZSOURCE", Some(Special::ZSource)),
    ("ZSTEP", Some(Special::ZStep)),
    ("ZSTRPLLIM", None),
    ("ZSYSTEM", Some(Special::ZSystem)),
    ("ZTRAP", Some(Special::ZTrap)),
    ("ZTCODE", None),
    ("ZTDATA", None),
    ("ZTDELIM", None),
    ("ZTEXIT", None),
    ("ZTIMEOUT", None),
    ("ZTLEVEL", None),
    ("ZTNAME", None),
    ("ZTOLDVALUE", None),
    ("ZTRIGGEROP", None),
    ("ZTSLATE", None),
    ("ZTUPDATE", None),
    ("ZTVALUE", None),
    ("ZTWORMHOLE", None),
    ("ZUSEDSTOR", None),
    ("ZUT", Some(Special::ZUt)),
    ("ZVERSION", Some(Special::ZVersion)),
    ("ZYERROR", Some(Special::ZYError)),
];
