//go:build !linux

package team

import "syscall"

// dieWithParent asks for nothing here: a child ends when its connection to the leader does.
func dieWithParent() *syscall.SysProcAttr { return nil }
