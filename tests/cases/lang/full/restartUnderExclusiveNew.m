restartUnderExclusiveNew ; An inner TSTART does not restore a local that an exclusive NEW has hidden, used or not.
 tstart () write $get(x,"-") do inner tcommit
 write $data(x),!
 quit
inner new (k) set x=1 tstart (x) trestart:'$trestart  tcommit
 quit
