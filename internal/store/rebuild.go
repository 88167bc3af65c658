package store

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/vfs"
)

// A rebuild first writes every new file under a name of its own, and a plan that lists
// the files to set aside. Renaming meta then commits it: from there on no broker starts,
// and FinishRebuild carries the plan out, however often it is interrupted.
const (
	rebuiltSuffix = ".rebuilt"
	planName      = "plan" + rebuiltSuffix
	oldMetaName   = "meta.repairing"
	reportName    = "report.txt"
)

// Rebuilt is what a rebuilt store is to hold.
type Rebuilt struct {
	// State and Live are as in a Checkpoint. Verify has found every live body sound.
	State func(io.Writer) error
	Live  iter.Seq2[uint64, uint32]
	// NextPosition and NextTerm are given the highest that is known to have been used,
	// and return one above all that may have been.
	NextPosition, NextTerm func(known uint64) uint64
	// Format is the state's. The directory keeps its own, if that is higher.
	Format int
	// Report is kept beside the originals.
	Report string
}

// AsidePrefix is what a rebuild puts before the names of the files that it replaces.
func (r *Remains) AsidePrefix() string {
	for n := 1; ; n++ {
		prefix, taken := fmt.Sprintf("aside-%d.", n), false
		for name := range r.found.sizes {
			taken = taken || strings.HasPrefix(name, prefix)
		}
		if !taken {
			return prefix
		}
	}
}

// Rebuild makes the directory a sound store of a lone broker. Sound segments stay where
// they are, and the live bodies of damaged ones are copied to packs.
func (r *Remains) Rebuild(ctx context.Context, with Rebuilt) error {
	if err := r.prepareRebuild(ctx, with); err != nil {
		return errors.Join(err, r.discardRebuild())
	}
	err := r.dir.sync()
	if err == nil && r.found.has(metaName) {
		err = r.dir.rename(metaName, oldMetaName)
	} else if err == nil {
		err = r.dir.create(oldMetaName, contents(nil))
	}
	if err == nil {
		_, err = r.FinishRebuild()
	}
	return err
}

func (r *Remains) prepareRebuild(ctx context.Context, with Rebuilt) error {
	// The reserve and the spares hold nothing, and a full disk needs their room.
	if err := r.removeAll(func(name string) bool { return name == reserveName || strings.HasSuffix(name, spareSuffix) }); err != nil {
		return err
	}
	needs, kept, err := r.rebuildSegments(ctx, with.Live)
	if err != nil {
		return err
	}
	fresh := newMeta()
	fresh.id, fresh.salt, fresh.term = r.meta.id, r.meta.salt, with.NextTerm(max(r.meta.term, r.last.Term, r.manifest.at.Term))
	// Where meta is lost, what raised the format may be lost too.
	fresh.format = max(with.Format, cmp.Or(r.meta.format, Format))
	known := max(r.synced.End, r.meta.newest, r.manifest.at.End)
	for _, g := range r.sources {
		known = max(known, g.end, g.start+uint64(g.size))
	}
	fresh.newest = with.NextPosition(known)
	m := manifest{
		id: fresh.id, salt: fresh.salt, head: fresh.newest, hasState: true, needs: needs,
		at: Mark{Index: max(r.last.Index, r.manifest.at.Index, origin.Index) + 1, Term: fresh.term, End: fresh.newest},
	}
	plan := []string{r.AsidePrefix()}
	for name := range r.found.sizes {
		_, suffix, numbered := parsePositionName(name)
		isSegment := numbered && (suffix == logSuffix || suffix == packSuffix)
		if isSegment && !kept[name] || slices.Contains([]string{checkpointName, syncedName, committedName, archivedMetaName}, name) {
			plan = append(plan, name)
		}
	}
	slices.Sort(plan[1:])
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{
		{checkpointName, func(file io.Writer) error {
			w := newBlockWriter(file, maxBlockSize)
			_, _ = w.Write(m.encode()) // finish reports it
			return cmp.Or(with.State(w), w.finish())
		}},
		{positionName(fresh.newest, logSuffix), contents(nil)},
		{plan[0] + reportName, contents([]byte(with.Report))},
		{metaName, contents(fresh.encode())},
	} {
		if err := r.dir.create(file.name+rebuiltSuffix, file.write); err != nil {
			return err
		}
	}
	return r.dir.create(planName, contents([]byte(strings.Join(plan, "\n"))))
}

// rebuildSegments returns what the new checkpoint needs, and the files that stay.
func (r *Remains) rebuildSegments(ctx context.Context, live iter.Seq2[uint64, uint32]) (needs []need, kept map[string]bool, err error) {
	liveBytes, toCopy := map[*source]uint64{}, map[*source][]span{}
	for position, size := range live {
		g := r.sourceOf(position)
		if liveBytes[g] += uint64(size); g.damaged {
			toCopy[g] = append(toCopy[g], span{position, position + uint64(size)})
		}
	}
	kept = map[string]bool{}
	var file []byte
	for _, g := range r.sources {
		switch {
		case liveBytes[g] == 0:
		case g.damaged:
			bodies := ascending(toCopy[g])
			if file, err = r.readSource(ctx, g, file); err == nil {
				err = r.dir.create(positionName(g.start, packSuffix)+rebuiltSuffix, r.packOf(g, file, bodies))
			}
			if err != nil {
				return nil, nil, err
			}
			needs = append(needs, need{span{g.start, bodies[len(bodies)-1].end}, liveBytes[g]})
		case g.pack:
			needs, kept[g.name] = append(needs, need{g.span, liveBytes[g]}), true
		default:
			needs, kept[g.name] = append(needs, need{span{g.start, g.sound}, liveBytes[g]}), true
		}
	}
	return needs, kept, nil
}

// packOf writes a pack with one run for each body.
func (r *Remains) packOf(g *source, file []byte, bodies []span) func(io.Writer) error {
	return func(w io.Writer) error {
		size := packHeaderSize + packedSize(bodies)
		header := appendUint64s([]byte(packMagic), g.start, bodies[len(bodies)-1].end, uint64(len(bodies)), uint64(size))
		table := r.meta.salt.seal(g.start, header)
		offset := packHeaderSize + int64(len(bodies))*packEntrySize
		for _, body := range bodies {
			entry := le.AppendUint32(le.AppendUint32(le.AppendUint64(nil, body.start), uint32(body.length())), uint32(offset))
			table = append(table, r.meta.salt.seal(g.start+uint64(len(table)), entry)...)
			offset += body.length()
		}
		_, err := w.Write(table)
		for i := 0; i < len(bodies) && err == nil; i++ {
			place, _ := g.locate(bodies[i])
			_, err = w.Write(place.in(file))
		}
		return err
	}
}

// RebuildPending reports whether a rebuild was interrupted, and keeps a broker from starting.
func (r *Remains) RebuildPending() bool { return r.found.has(oldMetaName) && !r.found.has(metaName) }

// FinishRebuild completes a rebuild that was committed, and returns the path of its
// report. It discards one that was not, and then returns "".
func (r *Remains) FinishRebuild() (report string, err error) {
	// After a kill, the names that the page cache shows may not be on the disk yet.
	if err := r.dir.sync(); err != nil {
		return "", err
	}
	if err := r.dir.finishInstall(); err != nil {
		return "", err
	}
	if r.found, err = r.dir.list(); err != nil {
		return "", err
	}
	if !r.found.has(oldMetaName) {
		return "", r.discardRebuild()
	}
	text := make([]byte, r.found.sizes[planName])
	if _, err := r.dir.readAt(planName, text, 0); err != nil {
		return "", err
	}
	plan := strings.Split(string(text), "\n")
	prefix, originals := plan[0], plan[1:]
	var aside, arriving [][2]string
	for _, name := range originals {
		if r.found.has(name) && !r.found.has(prefix+name) && !r.found.has(metaName) {
			aside = append(aside, [2]string{name, prefix + name})
		}
	}
	for name := range r.found.sizes {
		if final, rebuilt := strings.CutSuffix(name, rebuiltSuffix); rebuilt && name != planName && final != metaName {
			arriving = append(arriving, [2]string{name, final})
		}
	}
	slices.SortFunc(arriving, func(a, b [2]string) int { return cmp.Compare(a[0], b[0]) })
	// The new log comes first: a broker would take a directory without one for a new store.
	logs := slices.DeleteFunc(slices.Clone(arriving), func(move [2]string) bool { return !strings.HasSuffix(move[1], logSuffix) })
	others := slices.DeleteFunc(arriving, func(move [2]string) bool { return slices.Contains(logs, move) })
	for _, step := range [][][2]string{logs, aside, others, {{metaName + rebuiltSuffix, metaName}}, {{oldMetaName, prefix + metaName}}} {
		if err := r.renameAll(step); err != nil {
			return "", err
		}
	}
	return r.dir.path(prefix + reportName), r.discardRebuild()
}

// renameAll durably renames those of the files that were there when the directory was listed.
func (r *Remains) renameAll(moves [][2]string) error {
	for _, move := range moves {
		if !r.found.has(move[0]) {
			continue
		}
		if err := r.dir.rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return r.dir.sync()
}

func (r *Remains) discardRebuild() error {
	return r.removeAll(func(name string) bool { return strings.HasSuffix(name, rebuiltSuffix) })
}

// DiscardOriginals removes what a rebuild set aside under that prefix.
func (r *Remains) DiscardOriginals(prefix string) error {
	return r.removeAll(func(name string) bool { return strings.HasPrefix(name, prefix) })
}

func (r *Remains) removeAll(matches func(name string) bool) error {
	entries, err := r.dir.fs.List(r.dir.root)
	for _, entry := range entries {
		if err == nil && matches(entry.Name) {
			err = r.dir.remove(entry.Name)
		}
	}
	return err
}

// create writes and syncs a file, but not its name.
func (d directory) create(name string, write func(io.Writer) error) error {
	f, err := d.fs.Open(d.path(name), vfs.Overwrite)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(io.NewOffsetWriter(f, 0), maxBlockSize)
	if err = write(w); err == nil {
		err = w.Flush()
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

func contents(p []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(p)
		return err
	}
}
