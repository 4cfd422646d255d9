textCallsLocalLabel ; One text, run from two routines, calls each one's own label.
 new i,label set label="who"
 for i=1:1:2 do @label,@label xecute "do "_label do ^textCallee write !
 quit
who write "here " quit
