%D ; Writes today's date, as in 2-JAN-27.
 write $$FUNC()
 quit
INT set %DAT=$$FUNC()
 quit
FUNC() quit $$L^%TRIM($zdate($horolog,"DD-MON-YY"),0)
