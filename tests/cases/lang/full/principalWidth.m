principalWidth ; WIDTH, WRAP and LENGTH on redirected output
 use $principal:width=5 write "abcdefgh",?12,$x," ",$y,!
 write "exact" write ! write "exact","","x",!
 use $principal:nowrap write "abcdefgh",$x,?20,$x,!
 use $principal:length=3 write !!!!,$y,!
 write "a",#,"b",!,#,$y,!
 use $principal:nofflf write "c",#,$x,!
 do try^deviceState("use $principal:width=0"),try^deviceState("use $principal:length=-1")
 quit
