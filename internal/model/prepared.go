package model

// Reading and quantising a model takes most of a second, so the result is kept
// in the cache folder. The file is the quantised layers, the rest as a gob, the
// length of the layers, and a checksum of all that. It is mapped, so processes
// share its memory.

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/blevesearch/mmap-go"

	"pinpoint/internal/model/bert"
	"pinpoint/internal/model/hub"
	"pinpoint/internal/model/token"
)

// preparedFormat must change with the layout or the meaning of a prepared file.
const preparedFormat = 2

type prepared struct {
	Stamp       string // of the files that it was made from
	Digest      string // of their content
	Description description
	Weights     *bert.Weights
}

// A local model is ready to run.
type local struct {
	description
	folder    *folder
	digest    string
	tokenizer *token.Tokenizer
	encoder   *bert.Encoder
}

func load(ctx context.Context, spec Spec) (m *local, err error) {
	f, err := locate(spec)
	if err == nil {
		if m, err = f.openPrepared(); err != nil {
			err = f.ensure(ctx, func() (err error) { m, err = f.prepare(); return })
		}
	}
	if err == nil && spec.Float {
		var file *io.SectionReader
		if file, err = f.openWeights(); err == nil {
			m.encoder, err = bert.NewFloat(m.encoder.Weights, file)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the model %s: %w", spec.Name, err)
	}
	return m, nil
}

func (f *folder) preparedPath() (string, error) {
	cache, err := cacheDir()
	sum := sha256.Sum256([]byte(f.dir))
	return filepath.Join(cache, fmt.Sprintf("%x.v%d.prepared", sum[:8], preparedFormat)), err
}

func (f *folder) stamp() (stamp string) {
	for _, file := range modelFiles() {
		if info, err := os.Stat(f.path(file)); err == nil {
			stamp += fmt.Sprintln(file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

// openWeights returns a file that is closed when it is no longer used.
func (f *folder) openWeights() (*io.SectionReader, error) {
	file, err := os.Open(f.path(weightsFile))
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, info.Size()), nil
}

func (f *folder) assemble(p *prepared, layers []byte) (*local, error) {
	file, err := f.openWeights()
	if err != nil {
		return nil, err
	}
	encoder, err := bert.New(p.Weights, layers, file)
	return &local{p.Description, f, p.Digest, token.New(p.Description.Vocabulary), encoder}, err
}

func (f *folder) openPrepared() (m *local, err error) {
	path, err := f.preparedPath()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	unmap := func(data mmap.MMap) { _ = data.Unmap() }
	defer func() {
		if err != nil {
			unmap(data)
		} else {
			runtime.AddCleanup(m.encoder, unmap, data)
		}
	}()
	end := len(data) - 12
	if end < 0 || crc32.ChecksumIEEE(data[:end+8]) != binary.LittleEndian.Uint32(data[end+8:]) {
		return nil, errors.New("the prepared model is damaged")
	}
	var p prepared
	size := min(binary.LittleEndian.Uint64(data[end:]), uint64(end))
	if gob.NewDecoder(bytes.NewReader(data[size:end])).Decode(&p) != nil || p.Stamp != f.stamp() {
		return nil, errors.New("the prepared model is out of date")
	}
	return f.assemble(&p, data[:size])
}

func (f *folder) prepare() (m *local, err error) {
	p := &prepared{Stamp: f.stamp()}
	if p.Description, err = f.describe(); err != nil {
		return nil, err
	}
	file, err := f.openWeights()
	if err != nil {
		return nil, err
	}
	var data []byte
	if p.Weights, data, err = bert.Prepare(p.Description.Config, file); err != nil {
		return nil, fmt.Errorf("%s: %w", weightsFile, err)
	}
	if p.Description.Vocabulary.Size > p.Weights.Words.Shape[0] {
		return nil, fmt.Errorf("%s has more tokens than %s", tokenizerFile, weightsFile)
	}
	for _, name := range []string{weightsFile, tokenizerFile} {
		sum, err := hub.Sum(f.path(name))
		if err != nil {
			return nil, err
		}
		p.Digest += sum[:12]
	}

	size, buffer := len(data), bytes.NewBuffer(data)
	if err := gob.NewEncoder(buffer).Encode(p); err != nil {
		return nil, err
	}
	data = binary.LittleEndian.AppendUint64(buffer.Bytes(), uint64(size))
	data = binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	if path, err := f.preparedPath(); err == nil && writeFile(path, bytes.NewReader(data)) == nil {
		if m, err := f.openPrepared(); err == nil {
			return m, nil
		}
	}
	return f.assemble(p, data[:size]) // without a cache, only the start is slower
}
