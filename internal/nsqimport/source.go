// Package nsqimport copies the data directory of a stopped nsqd into vowq.
//
// That directory holds nsqd.dat, which lists the topics and channels, and for
// each of them a queue named TOPIC or TOPIC:CHANNEL:
//
//	NAME.diskqueue.meta.dat    "depth\nreadFile,readOffset\nwriteFile,writeOffset\n"
//	NAME.diskqueue.NNNNNN.dat  records, end to end
//
// A record is, in big-endian,
//
//	| size of the rest 4 | sent at, in Unix ns 8 | attempts 2 | id 16 | body |
package nsqimport

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/textfile"
)

var (
	// Before NSQ 1.0 the list was named after the node's id.
	listName = regexp.MustCompile(`^nsqd(\.\d+)?\.dat$`)
	fileName = regexp.MustCompile(`^(.+)\.diskqueue\.(meta|\d{6,18})\.dat(\.bad)?$`)
)

// A Source is nsqd's directory, which is only ever read.
type Source struct {
	dir    string
	files  fs.FS
	lock   *flock.Flock
	queues []*diskQueue // a topic comes before its channels
	found  findings

	chunkCount int // tests lower it
}

// findings are what the operator should know, each naming its file.
type findings struct {
	// Damage is where messages could not be read.
	Damage []string
	// Remarks are about what a crash or nsqd itself leaves behind.
	Remarks []string
}

func (f *findings) damage(file, format string, args ...any) {
	f.Damage = append(f.Damage, file+": "+fmt.Sprintf(format, args...))
}

func (f *findings) remark(file, format string, args ...any) {
	f.Remarks = append(f.Remarks, file+": "+fmt.Sprintf(format, args...))
}

// Open refuses the directory of a running nsqd, and keeps one from starting
// there until Close.
func Open(dir string) (*Source, error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if locked, err := lock.TryRLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("an nsqd is running in %s; stop it with SIGTERM, which makes it write out what it has in memory", dir)
	}
	s, err := survey(os.DirFS(dir))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, err), lock.Close())
	}
	s.dir, s.lock = dir, lock
	return s, nil
}

// Close gives up the directory.
func (s *Source) Close() error { return s.lock.Close() }

// Size returns how many bytes an import reads.
func (s *Source) Size() (size int64) {
	for _, q := range s.queues {
		for _, file := range q.files {
			size += file.size - file.start
		}
	}
	return size
}

// A catalog is the queues by topic and channel; a topic's own has no channel.
type catalog map[[2]string]*diskQueue

func (c catalog) add(topic, channel string) *diskQueue {
	if channel != "" {
		c.add(topic, "")
	}
	key := [2]string{topic, channel}
	if c[key] == nil {
		c[key] = &diskQueue{topic: topic, channel: channel}
	}
	return c[key]
}

func survey(files fs.FS) (*Source, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, err
	}
	s, queues, list := &Source{files: files, chunkCount: chunkCount}, catalog{}, ""
	for _, entry := range entries { // sorted, so nsqd.dat wins over its older names
		if name := entry.Name(); listName.MatchString(name) {
			list = name
		} else if parts := fileName.FindStringSubmatch(name); parts != nil {
			if err := s.addFile(queues, parts); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case list != "":
		if err := queues.addListed(files, list); err != nil {
			return nil, fmt.Errorf("%s is damaged, and without it channels could miss messages; mend it, or move it away to go by the files' names: %w", list, err)
		}
	case len(queues) == 0:
		return nil, errors.New("not the data directory of an nsqd: it has no nsqd.dat and no queue files")
	default:
		s.found.remark("nsqd.dat", "is missing, so only topics and channels that have files are known")
	}
	s.queues = slices.SortedFunc(maps.Values(queues), func(a, b *diskQueue) int {
		return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.channel, b.channel))
	})
	for _, q := range s.queues {
		q.findLiveFiles(files, &s.found)
	}
	return s, nil
}

// addFile takes the parts that fileName has matched.
func (s *Source) addFile(queues catalog, parts []string) error {
	name, stem, number, bad := parts[0], parts[1], parts[2], parts[3] != ""
	// nsqd on Windows writes a semicolon for the colon.
	topic, channel, isChannel := strings.Cut(strings.Replace(stem, ";", ":", 1), ":")
	switch {
	case !nsqmap.ValidName(topic) || isChannel && !nsqmap.ValidName(channel):
		s.found.damage(name, "is not named for a topic or a channel")
		return nil
	case bad:
		s.found.remark(name, "is not imported: nsqd set it aside after a read error, and it may hold undelivered messages")
		return nil
	}
	q := queues.add(topic, channel)
	if q.stem = stem; number == "meta" {
		return nil
	}
	info, err := fs.Stat(s.files, name)
	if err != nil {
		return err
	}
	file := dataFile{name: name, size: info.Size()}
	file.number, _ = strconv.ParseInt(number, 10, 64) // fileName lets only what fits through
	q.files = append(q.files, file)
	return nil
}

func (c catalog) addListed(files fs.FS, name string) error {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	if text, err = textfile.Decode(text); err != nil {
		return err
	}
	type entry struct {
		Name     string
		Paused   bool
		Channels []entry
	}
	var list struct{ Topics []entry }
	if err := json.Unmarshal(text, &list); err != nil {
		return err
	}
	for _, topic := range list.Topics {
		if !nsqmap.ValidName(topic.Name) {
			return fmt.Errorf("%.100q is no topic's name", topic.Name)
		}
		c.add(topic.Name, "").paused = topic.Paused
		for _, channel := range topic.Channels {
			if !nsqmap.ValidName(channel.Name) {
				return fmt.Errorf("%.100q is no channel's name", channel.Name)
			}
			c.add(topic.Name, channel.Name).paused = channel.Paused
		}
	}
	return nil
}
