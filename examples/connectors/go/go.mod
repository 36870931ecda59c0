module example.com/source-lines

go 1.19
