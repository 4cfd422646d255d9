filePositions ; turning from reading to writing, SEEK, REWIND, TRUNCATE and NODESTROY
 set f="f"
 do make open f use f read v do note("first") write "Z" read v do note("afterWrite") close f do show
 do make open f:append use f do note("append") read v do note("end") write "d",! close f do show
 do make open f:append use f:rewind write "x",! use f:seek="+2" read v do note("forward")
 use f:seek="1" read v#1 do note("absolute") use f:seek="-2" read v do note("back")
 use f:seek="99" read v do note("beyond") close f do show
 do make open f use f read *v write # do note("page") close f do show
 do make open f:truncate use f do note("truncate") write "x",! close f do show
 do make open f use f read v use f:truncate do note("cut") close f do show
 open f:newversion use f write "abc" use f:rewind read v do note("unended") close f do show
 do make open f:readonly use f read v close f:nodestroy open f use f read w set y=$y
 do try^deviceState("write 1") close f:nodestroy open f:readonly use f read u close f write "resumed ",w,y," afresh ",u,! kill v
 open f:newversion use f use f:rewind do note("empty") close f do show
 do make open f:(readonly:fixed:recordsize=3) use f:seek="2" read v do note("record") read v#2 do note("part")
 read v do note("rest") close f do show
 do make open f:(readonly:follow) use f read v,v,v read v:0 do note("follow") close f do show
 quit
make open f:newversion use f write "aaa",!,"bbb",!,"ccc",! close f quit
note(tag) do note^deviceState(tag) quit
show do show^deviceState,bytes^deviceState(f) quit
