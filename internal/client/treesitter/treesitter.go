// Package treesitter parses Python, JavaScript and TypeScript with tree-sitter's own grammars.
//
// They are compiled to WebAssembly (see wasm/build) and run by wazero, so the binary needs no cgo.
// Nothing is unpacked or compiled before the first parse.
package treesitter

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

//go:embed wasm/parsers.wasm.gz
var packed []byte

// Language picks a grammar, in the order of wasm/flatten.c.
type Language uint64

// The grammars.
const (
	Python Language = iota
	JavaScript
	TypeScript
	TSX
	languageCount
)

const maxPages = 512 << 20 / (64 << 10)

type program struct {
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

var load = sync.OnceValues(func() (program, error) {
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return program{}, err
	}
	code, err := io.ReadAll(unpacked)
	if err != nil {
		return program{}, err
	}
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithMemoryLimitPages(maxPages))
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, runtime); err != nil {
		return program{}, err
	}
	compiled, err := runtime.CompileModule(ctx, code)
	return program{runtime, compiled}, err
})

// A Parser parses one file at a time. The zero value is ready, and holds memory from its first use until Close.
type Parser struct {
	module                api.Module
	reserve, parse, nodes api.Function
	names                 [languageCount]*names
}

type names struct{ kinds, fields []string }

// Parse gives the tree of src, which may hold nodes of kind ERROR. It gives up on input that costs far more than code
// does.
func (p *Parser) Parse(ctx context.Context, language Language, src string) (*Tree, error) {
	tree, err := p.run(ctx, language, src)
	if err != nil {
		p.Close() // the heap may be in any state
		return nil, fmt.Errorf("tree-sitter: %w", err)
	}
	return tree, nil
}

// Close frees the parser's memory. It can be used again.
func (p *Parser) Close() {
	if p.module != nil {
		p.module.Close(context.Background())
	}
	*p = Parser{}
}

func (p *Parser) run(ctx context.Context, language Language, src string) (*Tree, error) {
	if err := p.prepare(ctx, language); err != nil {
		return nil, err
	}
	at, err := call(ctx, p.reserve, uint64(len(src)))
	if err != nil {
		return nil, err
	}
	if at == 0 || !p.module.Memory().WriteString(at, src) {
		return nil, errors.New("out of memory")
	}
	// The parser reports progress every 100 steps, and code takes less than one step a byte.
	fuel := 100 + len(src)/20
	count, err := call(ctx, p.parse, uint64(language), uint64(len(src)), uint64(fuel))
	if err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, errors.New("too costly to parse")
	}
	if at, err = call(ctx, p.nodes); err != nil {
		return nil, err
	}
	flat, _ := p.module.Memory().Read(at, count*nodeSize)
	return newTree(src, flat, p.names[language]), nil
}

func (p *Parser) prepare(ctx context.Context, language Language) error {
	if p.module == nil {
		program, err := load()
		if err != nil {
			return err
		}
		// The module is given no files, clock or environment.
		config := wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize")
		if p.module, err = program.runtime.InstantiateModule(ctx, program.compiled, config); err != nil {
			return err
		}
		p.reserve, p.parse, p.nodes = p.module.ExportedFunction("reserve"), p.module.ExportedFunction("parse"),
			p.module.ExportedFunction("nodes")
	}
	if p.names[language] != nil {
		return nil
	}
	kinds, kindsErr := p.list(ctx, language, "kind")
	fields, fieldsErr := p.list(ctx, language, "field")
	p.names[language] = &names{kinds, fields}
	return errors.Join(kindsErr, fieldsErr)
}

func (p *Parser) list(ctx context.Context, language Language, what string) ([]string, error) {
	count, err := call(ctx, p.module.ExportedFunction(what+"_count"), uint64(language))
	if err != nil {
		return nil, err
	}
	list, nameOf, memory := make([]string, count), p.module.ExportedFunction(what+"_name"), p.module.Memory()
	for id := range list {
		at, err := call(ctx, nameOf, uint64(language), uint64(id))
		if err != nil {
			return nil, err
		}
		rest, _ := memory.Read(at, memory.Size()-at)
		name, _, _ := bytes.Cut(rest, []byte{0})
		list[id] = string(name)
	}
	return list, nil
}

func call(ctx context.Context, f api.Function, args ...uint64) (uint32, error) {
	results, err := f.Call(ctx, args...)
	if err != nil {
		return 0, err
	}
	return api.DecodeU32(results[0]), nil
}
