%T ; Writes the time, as in 9:05 AM.
 write $$FUNC()
 quit
INT set %TIM=$$FUNC()
 quit
FUNC() quit $$L^%TRIM($zdate($horolog,"12:60 AM"),0)
