linesWithoutDo ; dot lines under a line with no DO are empty lines of the level above
 do
 . write 1,!
 . . write 2,!
 . . write 3,!
 do
 . write 4,!
 . . write 5,!
 . write 6,!
 quit
