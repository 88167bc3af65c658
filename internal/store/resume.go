package store

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

// A transfer that was interrupted leaves its files, and the next one goes on from them. It may bring a
// later snapshot, or another node's, in which a name stands for other bytes. So the two ends compare what
// the receiver holds, piece by piece. After each file's header:
//
//	receiver: held 8, the number of bytes that it has
//	for each piece of those, until one differs: receiver: SHA-256 32; sender: 1 if its own is the same, or 0
//	sender: the file from the first piece that differs, or else from held
const pieceSize = 4 << 20

// IncomingSize returns how many bytes interrupted transfers have left in the directory.
func IncomingSize(dir string, o Options) (size int64, err error) {
	files, err := directoryOf(dir, o).Incoming()
	for _, fileSize := range files {
		size += fileSize
	}
	return size, err
}

// DiscardIncoming removes them. No transfer may be under way.
func DiscardIncoming(dir string, o Options) error { return directoryOf(dir, o).DiscardIncoming() }

// A link is the connection of a transfer. It remembers a failure, since that is no fault of the files.
type link struct {
	from   io.Reader
	to     io.Writer // nil if the sender takes no questions
	broken bool
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.from.Read(p)
	l.broken = l.broken || err != nil && n < len(p)
	return n, err
}

func (l *link) tell(p []byte) error {
	_, err := l.to.Write(p)
	l.broken = l.broken || err != nil
	return err
}

// keepMatching cuts f down to what the sender's file of that size begins with, and returns that length.
func keepMatching(f vfs.File, size int64, sender *link) (kept int64, err error) {
	held, err := f.Size()
	if err != nil {
		return 0, err
	}
	// Only the file's end can be unsynced. It is written again, since after a failed sync a read may show
	// bytes that no later sync would save.
	piece := make([]byte, min(held, pieceSize))
	end := piece[:min(held, paceBytes)]
	if _, err := io.ReadFull(io.NewSectionReader(f, held-int64(len(end)), int64(len(end))), end); err != nil {
		return 0, err
	}
	if _, err := f.WriteAt(end, held-int64(len(end))); err != nil {
		return 0, err
	}
	held = min(held, size)
	if err := sender.tell(layout.AppendUint64s(nil, uint64(held))); err != nil {
		return 0, err
	}
	for same := []byte{0}; kept < held; kept += int64(len(piece)) {
		piece = piece[:min(held-kept, pieceSize)]
		if _, err := f.ReadAt(piece, kept); err != nil {
			return 0, err
		}
		sum := sha256.Sum256(piece)
		if err := sender.tell(sum[:]); err != nil {
			return 0, err
		}
		if _, err := io.ReadFull(sender, same); err != nil {
			return 0, err
		}
		if same[0] != 1 {
			break
		}
	}
	if err := f.Truncate(kept); err != nil {
		return 0, err
	}
	return kept, f.Sync()
}

// A skipper takes a file's bytes, and passes on those that the receiver lacks.
type skipper struct {
	receiver io.ReadWriter
	held     uint64 // bytes that are yet to be compared, beside piece
	piece    []byte
}

func newSkipper(receiver io.ReadWriter, size int64) (*skipper, error) {
	s, answer := &skipper{receiver: receiver}, make([]byte, 8)
	if _, err := io.ReadFull(receiver, answer); err != nil {
		return nil, err
	}
	if layout.DecodeUint64s(answer, &s.held); s.held > uint64(size) {
		return nil, errors.New("the receiver holds more than the whole file")
	}
	return s, nil
}

func (s *skipper) Write(p []byte) (int, error) {
	rest := p
	for s.held > 0 && len(rest) > 0 {
		n := min(uint64(len(rest)), s.held, uint64(pieceSize-len(s.piece)))
		s.piece, s.held, rest = append(s.piece, rest[:n]...), s.held-n, rest[n:]
		if s.held == 0 || len(s.piece) == pieceSize {
			if err := s.comparePiece(); err != nil {
				return 0, err
			}
		}
	}
	if len(rest) == 0 {
		return len(p), nil
	}
	_, err := s.receiver.Write(rest)
	return len(p), err
}

func (s *skipper) comparePiece() error {
	own, theirs := sha256.Sum256(s.piece), make([]byte, sha256.Size)
	if _, err := io.ReadFull(s.receiver, theirs); err != nil {
		return err
	}
	answer := []byte{1}
	if !bytes.Equal(own[:], theirs) {
		answer, s.held = append([]byte{0}, s.piece...), 0
	}
	s.piece = s.piece[:0]
	_, err := s.receiver.Write(answer)
	return err
}
