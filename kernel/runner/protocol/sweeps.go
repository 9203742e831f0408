package protocol

// A Question is what a sweep asks of the kernel, to send a function to workers or
// to tell it from others. It is either for a program's source, or for its build.
type Question struct {
	ID int

	Wants  []Want
	Loaded int // the unit that was loaded last

	Build    *Program
	Platform string // GOOS/GOARCH
}

// A Want is something that a program must hold.
type Want struct {
	// Function is the runtime's name for a function, which starts at File and Line.
	Function, File string
	Line           int
	// Type is a notebook's type.
	Type *Handle
	// Path alone is a package to import, and with Name it is a type in that package.
	Path, Name string
}

// A Handle is the place of a pointer among those that a unit gave to hook.Expose.
type Handle struct{ Unit, Index int }

// A Program is the source of a worker's child.
type Program struct {
	Source  string
	Imports []string
}

// A Variable is one that a program uses.
type Variable struct {
	Handle
	Name    string
	Key     string // in the program's table
	Changed bool   // by the program's code
}

// A Reply answers the question with its ID.
type Reply struct {
	ID  int
	Err string // for wants, why the last cannot travel

	Program   Program
	Code      string // equal for equal code, wherever in a notebook it stands
	Key       string // of the last want in the program's table, if it is there
	Variables []Variable

	Path string // of what was built
}
