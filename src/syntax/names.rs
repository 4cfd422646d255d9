//! The intrinsic functions and special variables, and what syntax allows of each.

/// The `$Z` twins that count bytes (`$ZPIECE`, `$ZLENGTH` and so on) are their standard functions, as in GT.M's M mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Ascii,
    Char,
    Data,
    Extract,
    Find,
    FNumber,
    Get,
    Increment,
    Justify,
    Length,
    Name,
    Next,
    Order,
    Piece,
    QLength,
    QSubscript,
    Query,
    Random,
    Reverse,
    Stack,
    Translate,
    View,
    ZBitAnd,
    ZBitCount,
    ZBitFind,
    ZBitGet,
    ZBitLen,
    ZBitNot,
    ZBitOr,
    ZBitSet,
    ZBitStr,
    ZBitXor,
    ZConvert,
    ZDate,
    ZGetJpi,
    ZMessage,
    ZParse,
    ZPrevious,
    ZSearch,
    ZSigProc,
    ZSubstr,
    ZTrnLnm,
    ZWidth,
    ZWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    Device,
    ECode,
    EStack,
    ETrap,
    Horolog,
    Io,
    Job,
    Key,
    Principal,
    Quit,
    Reference,
    Stack,
    Storage,
    System,
    Test,
    TLevel,
    TRestart,
    X,
    Y,
    ZA,
    ZB,
    ZChset,
    ZClose,
    ZCmdLine,
    ZDirectory,
    ZEof,
    ZError,
    ZGblDir,
    ZHorolog,
    ZInInterrupt,
    ZInterrupt,
    ZIo,
    ZJob,
    ZLevel,
    ZMode,
    ZPosition,
    ZPrompt,
    ZRoutines,
    ZSource,
    ZStatus,
    ZStep,
    ZSystem,
    ZTrap,
    ZUt,
    ZVersion,
    ZYError,
}

impl Function {
    /// The least and the most arguments.
    pub(super) fn arity(self) -> (usize, usize) {
        use Function::*;
        match self {
            Data | Next | QLength | Query | Random | Reverse | ZBitCount | ZBitLen | ZBitNot | ZMessage | ZPrevious
            | ZWidth => (1, 1),
            Ascii | Get | Increment | Length | Name | Order | Stack | ZBitStr | ZSearch | ZWrite => (1, 2),
            Extract | Translate => (1, 3),
            ZDate => (1, 4),
            ZParse => (1, 5),
            ZTrnLnm => (1, 6),
            Char | View => (1, usize::MAX),
            QSubscript | ZBitAnd | ZBitGet | ZBitOr | ZBitXor | ZGetJpi | ZSigProc => (2, 2),
            Find | FNumber | Justify | ZBitFind | ZConvert | ZSubstr => (2, 3),
            Piece => (2, 4),
            ZBitSet => (3, 3),
        }
    }

    pub(super) fn takes_variable(self) -> bool {
        use Function::*;
        matches!(self, Data | Get | Increment | Name | Next | Order | Query | ZPrevious)
    }

    /// Whether arguments may be left out between commas.
    pub(super) fn is_sparse(self) -> bool {
        matches!(self, Function::ZParse | Function::ZTrnLnm)
    }
}

impl Special {
    pub(super) fn can_be_set(self) -> bool {
        use Special::*;
        matches!(self, ECode | ETrap | System | X | Y)
            || matches!(self, ZDirectory | ZError | ZGblDir | ZInterrupt | ZPrompt | ZRoutines)
            || matches!(self, ZSource | ZStatus | ZStep | ZTrap | ZYError)
    }

    pub(super) fn can_be_newed(self) -> bool {
        use Special::*;
        matches!(self, EStack | ETrap | ZGblDir | ZTrap | ZYError)
    }
}
