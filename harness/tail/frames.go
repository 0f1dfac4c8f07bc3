package tail

import (
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxWindow bounds the memory that a frame may ask for.
const maxWindow = 128 << 20

// decode copies part of the log at path to w, as text.
func decode(w io.Writer, part io.Reader, path string) error {
	if compressed(path) {
		decoder, err := zstd.NewReader(part, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return err
		}
		defer decoder.Close()
		part = decoder
	}
	_, err := io.Copy(w, part)
	return err
}

// wholeFrames returns where the last complete zstd frame ends. A torn frame
// must stay unread, because its writer repairs it in place.
func wholeFrames(file io.ReaderAt, offset, size int64) (int64, error) {
	for offset < size {
		end, err := frameEnd(file, offset)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || end > size {
			break
		}
		if err != nil {
			return 0, fmt.Errorf("no zstd frame at byte %d: %w", offset, err)
		}
		offset = end
	}
	return offset, nil
}

// frameEnd walks the block headers of one frame (RFC 8878, section 3.1.1).
func frameEnd(file io.ReaderAt, offset int64) (int64, error) {
	const runLengthBlock, checksumBytes = 1, 4
	var start [zstd.HeaderMaxSize]byte
	n, _ := file.ReadAt(start[:], offset)
	var header zstd.Header
	if err := header.Decode(start[:n]); err != nil {
		return 0, err
	}
	offset += int64(header.HeaderSize)
	if header.Skippable {
		return offset + int64(header.SkippableSize), nil
	}
	for last := false; !last; {
		var block [3]byte
		if _, err := file.ReadAt(block[:], offset); err != nil {
			return 0, err
		}
		bits := int64(block[0]) | int64(block[1])<<8 | int64(block[2])<<16
		length := bits >> 3
		if bits>>1&3 == runLengthBlock {
			length = 1
		}
		last, offset = bits&1 == 1, offset+int64(len(block))+length
	}
	if header.HasCheckSum {
		offset += checksumBytes
	}
	return offset, nil
}
