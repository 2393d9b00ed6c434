module github.com/synapsee/synapsee/test

go 1.26
