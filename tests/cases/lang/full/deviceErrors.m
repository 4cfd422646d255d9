deviceErrors ; wrong parameters and wrong uses
 set f="f" open f,"g" close f,"g"
 do try("open f:width=3"),try("open f:rec"),try("open f:nonsense"),try("open ""t"":::""tape""")
 do try("open ""h"":recordsize=0"),try("use f"),try("open ""i"":recordsize=2000000"),try("open "".""")
 do try("read x#0"),try("read x#2000000")
 do try("open f:writeonly use f read x") close f
 do try("open f:readonly use f write !") close f
 do try("open f use f write /eof,/other(1) close f")
 do try("open f close f:rename=""g""") close f
 do try("open ""p""::1:""pipe"""),try("open ""p"":(shell=""/absent"":command=""true"")::""pipe""")
 do try("open f:(NEW:Rec=9:stream:nowrap:chset=""M"":blocksize=512:m) use f:(wi=9:le=2:noecho) close f:dele")
 quit
try(code) do try^deviceState(code) quit
