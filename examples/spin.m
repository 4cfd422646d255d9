spin ; Burns a known time, to check the sampler against. The argument is in seconds, and is 1 if left out.
 ; Half of the time goes to adding, three tenths to dividing, and a fifth to resting:
 ;   mvm run --sample ^PROF examples/spin.m 2
 ;   mvm report --format samples
 new seconds
 set seconds=$select($zcmdline>0:+$zcmdline,1:1)
 do adding(seconds*.5),dividing(seconds*.3),resting(seconds*.2)
 write "seconds spun: ",seconds,!
 quit
 ;
adding(seconds) ; integer arithmetic
 new end,i,sum
 set end=seconds*1E6+$zut,sum=0
 for  quit:$zut'<end  for i=1:1:1000 set sum=sum+i#9973
 quit
 ;
dividing(seconds) ; decimal division
 new end,i,part
 set end=seconds*1E6+$zut
 for  quit:$zut'<end  for i=1:1:1000 set part=1/7/i
 quit
 ;
resting(seconds) ; no work at all
 hang seconds
 quit
