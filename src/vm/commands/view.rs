//! VIEW and `$VIEW()`. The keywords that profile are the hooks'.

use crate::error::{Code, Error, Result};
use crate::syntax::Special;
use crate::value::Value;
use crate::vm::{Hooks, Vm};

/// Keywords that tune GT.M, or ask for what mvm always does.
const WITHOUT_EFFECT: &[&str] = &[
    "BADCHAR",
    "BREAKMSG",
    "DBFLUSH",
    "DBSYNC",
    "FLUSH",
    "FULL_BOOLEAN",
    "GDSCERT",
    "GVDUPSETNOOP",
    "JNLFLUSH",
    "JNLWAIT",
    "JOBPID",
    "LINK",
    "LOGTPRESTART",
    "LVNULLSUBS",
    "LV_GCOL",
    "LV_REHASH",
    "NOBADCHAR",
    "NOISOLATION",
    "NOLOGTPRESTART",
    "POOLLIMIT",
    "RESETGVSTATS",
    "STP_GCOL",
    "UNDEF",
];

impl<H: Hooks> Vm<H> {
    pub(super) fn view(&mut self, parts: &[Value]) -> Result<()> {
        let keyword = parts[0].to_string().to_uppercase();
        self.poll()?;
        if self.with_machine(|hooks, machine| hooks.view(keyword.as_bytes(), &parts[1..], machine))? {
            return Ok(());
        }
        match keyword.as_str() {
            "NOUNDEF" | "NOLVNULLSUBS" | "NEVERLVNULLSUBS" | "NOFULL_BOOLEAN" | "LABELS" | "PATCODE" | "PATLOAD" => {
                Err(Error::unsupported(format!("VIEW \"{keyword}\"")))
            }
            known if WITHOUT_EFFECT.contains(&known) => self.store.pause(),
            _ => Err(Error::new(Code::VIEWCMD, format!("VIEW has no keyword {:?}", parts[0]))),
        }
    }

    pub(super) fn view_function(&self, keyword: &Value) -> Result<Value> {
        Ok(match keyword.to_string().to_uppercase().as_str() {
            "REGION" | "GVFIRST" => "DEFAULT".into(),
            "GVNEXT" => Value::EMPTY,
            // The size, use and reserve of GT.M's pool of strings, which mvm does not have.
            "SPSIZE" => "0,0,0".into(),
            "GVFILE" => self.special(Special::ZGblDir),
            "UNDEF" | "LVNULLSUBS" | "FULL_BOOLEAN" => true.into(),
            "BADCHAR" | "JNLACTIVE" => false.into(),
            "TRACE" => return Err(Error::new(Code::VIEWARGCNT, "\"TRACE\" is for the VIEW command, not for $VIEW()")),
            _ => return Err(Error::new(Code::VIEWFN, format!("mvm's $VIEW() has no keyword {keyword:?}"))),
        })
    }
}
