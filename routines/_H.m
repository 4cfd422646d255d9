%H ; Converts dates (%DT to %DAT) and times (%TM to %TIM) between $HOROLOG's form and text.
 ; The labels without % are functions. Text that is not a date or a time gives "".
 quit
%CDS set %DAT=$$CDS($get(%DT,+$horolog)) quit
%CTS set %TIM=$$CTS($get(%TM,$piece($horolog,",",2))) quit
%CDN set %DAT=$$CDN($get(%DT)) quit
%CTN set %TIM=$$CTN($get(%TM)) quit
CDS(day) quit +$zdate(day,"MM")_"/"_+$zdate(day,"DD")_"/"_$zdate(day,"YEAR")
CTS(seconds) quit $zdate(","_seconds,"24:60:SS")
CDN(date) ; From month/day/year. As in GT.M, a year of two digits is in the 1900s.
 new day,days,month,year
 quit:date'?1.2N1"/"1.2N1"/"1(2N,4N) ""
 set month=+date,day=+$piece(date,"/",2),year=+$piece(date,"/",3) set:year<100 year=year+1900
 quit:year<1841 ""
 set date=month_"/"_day_"/"_year
 ; Years that begin in March have their leap day last.
 set year=year-(month<3),month=month+9#12
 set days=year*365+(year\4)-(year\100)+(year\400)+(month*153+2\5)+day-672352
 quit $select($$CDS(days)=date:days,1:"")
CTN(time) ; From hours:minutes, perhaps with :seconds, and AM or PM.
 new hours,minutes,seconds
 set time=$zconvert(time,"U")
 quit:time'?1.2N.2(1":"1.2N)." ".1(1"AM",1"PM") ""
 set hours=+time,minutes=+$piece(time,":",2),seconds=+$piece(time,":",3)
 quit:hours>23!(minutes>59)!(seconds>59) ""
 set:time["M"&(hours<13) hours=time["P"*12+(hours#12)
 quit hours*60+minutes*60+seconds
