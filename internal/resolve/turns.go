package resolve

type turns struct{}
