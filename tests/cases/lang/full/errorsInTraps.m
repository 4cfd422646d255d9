errorsInTraps ; what $ECODE holds when a trap, or a QUIT, goes wrong
 for label="setInText","setInCall","quitInTransaction","endInTransaction","quitWithValue","noFormals" do try
 quit
try new $etrap set $etrap="write label,"" "",$ecode,"" "",$tlevel,! set $ecode=""""" do @label quit
setInText new $etrap set $etrap="set $ecode="",U2,""" write 1/$tlevel quit
setInCall new $etrap set $etrap="do raise" write 1/$tlevel quit
raise set $ecode=",U2," quit
quitInTransaction new $etrap set $etrap="quit" tstart  write nothing quit
endInTransaction new $etrap set $etrap="set x=1" tstart  write nothing quit
quitWithValue new $etrap set $etrap="write ""the inner trap"",!" quit 1
noFormals xecute "write $$"_$extract("plain",1,$length(label)) quit
plain quit 1
