%XCMD ; Runs the command line as a line of M.
 xecute $zcmdline
 quit
LOOP ; Runs --xec=/code/ on each line of input, which is in %l with its number in %NR.
 ; --before=/code/ and --after=/code/ run once. Any character may stand for the slashes.
 new %code,%l,%NR
 do options(.%code,$zcmdline)
 xecute $get(%code("before"))
 for %NR=1:1 read %l quit:$zeof  xecute $get(%code("xec"))
 xecute $get(%code("after"))
 quit
options(code,rest) new mark,name
 for  set rest=$$L^%TRIM(rest) quit:rest=""  do
 . set name=$piece(rest,"="),mark=$extract(rest,$length(name)+2),rest=$extract(rest,$length(name)+3,$length(rest))
 . if name'?1"--"1(1"before",1"xec",1"after")!(mark="")!(rest'[mark) do  zhalt 2
 . . write "LOOP^%XCMD takes --before=/code/, --xec=/code/ and --after=/code/, and cannot read ",name,!
 . set code($piece(name,"--",2))=$piece(rest,mark),rest=$extract(rest,$find(rest,mark),$length(rest))
 quit
