//go:build !linux

package main

import "errors"

func (b *bench) cold() error { return errors.New("only Linux can drop a store from the OS cache") }
