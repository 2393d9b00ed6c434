package writeguard

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// These are shared with the assembly, which is called on the library's own threads and so cannot be Go.
var (
	guardedWrite, guardedOpen uintptr
	libcWrite, libcOpen       uintptr
	lastWords                 = "<Error> a write failed: the disk is full or faulty\n" //nolint:unused // see above
)

// Install sends a library's calls of write(2) and open(2) through the guards. The library must have been loaded with
// RTLD_NOW, and none of it may be running. exported is any of its functions.
func Install(path string, handle uintptr, exported string) error {
	redirect := func(imported string, guard uintptr, original *uintptr) error {
		slot, err := findSlot(path, handle, exported, imported)
		if err != nil {
			return err
		}
		offset := int(uintptr(unsafe.Pointer(slot))) % os.Getpagesize()
		page := unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(slot), -offset)), os.Getpagesize())
		if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return err
		}
		*original, *slot = *slot, guard
		return nil
	}
	err := errors.Join(redirect("write", guardedWrite, &libcWrite), redirect("open", guardedOpen, &libcOpen))
	if err != nil {
		return fmt.Errorf("guard the writes of %s: %w", path, err)
	}
	return nil
}

// findSlot gives the place where the loader has put the address of a function that the library imports.
func findSlot(path string, handle uintptr, exported, imported string) (*uintptr, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	index := func(name string) int {
		return slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == name })
	}
	address, err := purego.Dlsym(handle, exported)
	if err != nil {
		return nil, err
	}
	symbol, section := index(imported), file.Section(".rela.plt")
	if symbol >= 0 && section != nil {
		imports := make([]elf.Rela64, section.Size/section.Entsize)
		if err := binary.Read(section.Open(), file.ByteOrder, imports); err != nil {
			return nil, err
		}
		for _, r := range imports {
			if int(elf.R_SYM64(r.Info)) == symbol+1 { // DynamicSymbols leaves out the null symbol
				address += uintptr(r.Off - symbols[index(exported)].Value)
				return *(**uintptr)(unsafe.Pointer(&address)), nil
			}
		}
	}
	return nil, errors.New("it does not import " + imported)
}
