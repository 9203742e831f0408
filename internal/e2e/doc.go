// Package e2e tests the gpusim program as its users meet it: from a shell, from
// Jupyter's clients and in a browser. With -install it also installs gpusim
// afresh, which needs the network and takes minutes.
package e2e
