// Package e2e tests the gpusim program as its users meet it: from a shell, from
// Jupyter's clients and in a browser. With -short, it leaves out the tests that
// install gpusim afresh.
package e2e
