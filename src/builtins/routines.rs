//! mvm's own versions of the utility routines that come with GT.M, built in from `routines/`.

macro_rules! routines {
    ($($name:literal),*) => {
        &[$((concat!("%", $name), include_bytes!(concat!("../../routines/_", $name, ".m")))),*]
    };
}

const ROUTINES: &[(&str, &[u8])] = routines!(
    "D", "DH", "DO", "EXP", "GD", "H", "HD", "LCASE", "MPIECE", "OD", "RANDSTR", "RD", "RSEL", "SQROOT", "T", "TRIM",
    "UCASE", "XCMD"
);

/// The source of the routine with this name, such as `%RSEL`.
pub fn source(name: &str) -> Option<&'static [u8]> {
    ROUTINES.iter().find(|(known, _)| *known == name).map(|(_, source)| *source)
}
