deviceState ; a helper: notes the current device's variables, to be shown later on the principal device
note(tag) set notes($increment(notes))=tag_" "_$zwrite($get(v))_" x="_$x_" y="_$y_" za="_$za_" key="_$zwrite($key)_" zb="_$zwrite($zb)_" device="_$device_" eof="_$zeof_" test="_$test
 kill v
 quit
show new i use $principal for i=1:1:$get(notes) write notes(i),!
 kill notes
 quit
bytes(file) new c,all set all="" open file:readonly use file for  read *c quit:$zeof  set all=all_$char(c)
 close file write $zwrite(all),!
 quit
try(code) new $etrap set $etrap="use $principal write code,"" "",$ecode,"" "",$piece($zstatus,"","",3),! set $ecode="""""
 xecute code_" use $principal write code,"" ok"",!"
 quit
