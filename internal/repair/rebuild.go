package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/store/layout"
)

// A rebuild first writes every new file under a temporary name, with a plan that lists the files to
// set aside. Renaming meta then commits it: from there on no broker starts, and finishRebuild carries
// the plan out, however often it is interrupted.
const (
	rebuiltSuffix = ".rebuilt"
	planName      = "plan" + rebuiltSuffix
	oldMetaName   = "meta.repairing"
	reportName    = "report.txt"
)

// newContents is what a rebuilt store is to hold.
type newContents struct {
	// state and live are as in a store.Checkpoint. verifyBodies has found every live body sound.
	state func(io.Writer) error
	live  iter.Seq2[uint64, uint32]
	// nextPosition and nextTerm are given the highest value that is known to have been used, and return
	// one above all that may have been.
	nextPosition, nextTerm func(known uint64) uint64
	// format is the state's. The directory keeps its own, if that is higher.
	format int
	// report is kept beside the originals.
	report string
}

// asidePrefix is what a rebuild puts before the names of the files that it replaces.
func (r *scanner) asidePrefix() string {
	for n := 1; ; n++ {
		prefix, taken := fmt.Sprintf("aside-%d.", n), false
		for name := range r.found.Sizes {
			taken = taken || strings.HasPrefix(name, prefix)
		}
		if !taken {
			return prefix
		}
	}
}

// rebuild makes the directory a sound store of a lone broker. Sound segments stay where
// they are, and the live bodies of damaged ones are copied to packs.
func (r *scanner) rebuild(ctx context.Context, with newContents) error {
	if err := r.prepareRebuild(ctx, with); err != nil {
		return errors.Join(err, r.discardRebuild())
	}
	err := r.dir.Sync()
	if err == nil && r.found.Has(layout.MetaName) {
		err = r.dir.Rename(layout.MetaName, oldMetaName)
	} else if err == nil {
		err = r.dir.WriteFile(oldMetaName, contents(nil))
	}
	if err == nil {
		_, err = r.finishRebuild()
	}
	return err
}

func (r *scanner) prepareRebuild(ctx context.Context, with newContents) error {
	// The reserve and the spares hold nothing, and a full disk needs their room.
	if err := r.dir.RemoveAll(func(name string) bool {
		return name == layout.ReserveName || strings.HasSuffix(name, layout.SpareSuffix)
	}); err != nil {
		return err
	}
	needs, kept, err := r.rebuildSegments(ctx, with.live)
	if err != nil {
		return err
	}
	fresh := layout.NewMeta()
	fresh.ID, fresh.Salt, fresh.Term = r.meta.ID, r.meta.Salt, with.nextTerm(max(r.meta.Term, r.last.Term, r.manifest.At.Term))
	// Where meta is lost, what raised the format may be lost too.
	fresh.Format = max(with.format, cmp.Or(r.meta.Format, layout.Format))
	known := max(r.synced.End, r.meta.NewestSegment, r.manifest.At.End)
	for _, g := range r.segments {
		known = max(known, g.End, g.Start+uint64(g.size))
	}
	fresh.NewestSegment = with.nextPosition(known)
	m := layout.Manifest{
		ID: fresh.ID, Salt: fresh.Salt, Head: fresh.NewestSegment, HasState: true, Needs: needs,
		At: layout.Mark{Index: max(r.last.Index, r.manifest.At.Index, layout.Origin.Index) + 1, Term: fresh.Term, End: fresh.NewestSegment},
	}
	plan := []string{r.asidePrefix()}
	replaced := []string{layout.CheckpointName, layout.SyncedName, layout.CommittedName, layout.BackupMetaName}
	for name := range r.found.Sizes {
		if layout.IsSegmentName(name) && !kept[name] || slices.Contains(replaced, name) {
			plan = append(plan, name)
		}
	}
	slices.Sort(plan[1:])
	for _, file := range []struct {
		name  string
		write func(io.Writer) error
	}{
		{layout.CheckpointName, func(file io.Writer) error {
			w := layout.NewBlockWriter(file, layout.MaxBlockSize)
			_, _ = w.Write(m.Encode()) // finish reports it
			return cmp.Or(with.state(w), w.Finish())
		}},
		{layout.PositionName(fresh.NewestSegment, layout.LogSuffix), contents(nil)},
		{plan[0] + reportName, contents([]byte(with.report))},
		{layout.MetaName, contents(fresh.Encode())},
	} {
		if err := r.dir.WriteFile(file.name+rebuiltSuffix, file.write); err != nil {
			return err
		}
	}
	return r.dir.WriteFile(planName, contents([]byte(strings.Join(plan, "\n"))))
}

// rebuildSegments returns what the new checkpoint needs, and the files that stay.
func (r *scanner) rebuildSegments(ctx context.Context, live iter.Seq2[uint64, uint32]) (needs []layout.Need, kept map[string]bool, err error) {
	liveBytes, toCopy := map[*segmentFile]uint64{}, map[*segmentFile][]layout.Span{}
	for position, size := range live {
		g := r.segmentOf(position)
		if liveBytes[g] += uint64(size); g.damaged {
			toCopy[g] = append(toCopy[g], layout.Span{Start: position, End: position + uint64(size)})
		}
	}
	kept = map[string]bool{}
	var file []byte
	for _, g := range r.segments {
		switch {
		case liveBytes[g] == 0:
		case g.damaged:
			bodies := ascending(toCopy[g])
			if file, err = r.readSegment(ctx, g, file); err == nil {
				err = r.dir.WriteFile(layout.PositionName(g.Start, layout.PackSuffix)+rebuiltSuffix, r.packOf(g, file, bodies))
			}
			if err != nil {
				return nil, nil, err
			}
			needs = append(needs, layout.Need{Span: layout.Span{Start: g.Start, End: bodies[len(bodies)-1].End}, Live: liveBytes[g]})
		case g.pack:
			needs, kept[g.name] = append(needs, layout.Need{Span: g.Span, Live: liveBytes[g]}), true
		default:
			needs, kept[g.name] = append(needs, layout.Need{Span: layout.Span{Start: g.Start, End: g.soundEnd}, Live: liveBytes[g]}), true
		}
	}
	return needs, kept, nil
}

// rebuildPending reports whether a rebuild was interrupted, and keeps a broker from starting.
func (r *scanner) rebuildPending() bool {
	return r.found.Has(oldMetaName) && !r.found.Has(layout.MetaName)
}

// finishRebuild completes a rebuild that was committed, and returns the path of its
// report. It discards one that was not, and then returns "".
func (r *scanner) finishRebuild() (report string, err error) {
	// After a kill, the names that the page cache shows may not be on the disk yet.
	if err := r.dir.Sync(); err != nil {
		return "", err
	}
	if err := r.dir.FinishInstall(); err != nil {
		return "", err
	}
	if r.found, err = r.dir.List(); err != nil {
		return "", err
	}
	if !r.found.Has(oldMetaName) {
		return "", r.discardRebuild()
	}
	text := make([]byte, r.found.Sizes[planName])
	if _, err := r.dir.ReadAt(planName, text, 0); err != nil {
		return "", err
	}
	plan := strings.Split(string(text), "\n")
	prefix, originals := plan[0], plan[1:]
	var aside, arriving [][2]string
	for _, name := range originals {
		if r.found.Has(name) && !r.found.Has(prefix+name) && !r.found.Has(layout.MetaName) {
			aside = append(aside, [2]string{name, prefix + name})
		}
	}
	for name := range r.found.Sizes {
		if final, rebuilt := strings.CutSuffix(name, rebuiltSuffix); rebuilt && name != planName && final != layout.MetaName {
			arriving = append(arriving, [2]string{name, final})
		}
	}
	slices.SortFunc(arriving, func(a, b [2]string) int { return cmp.Compare(a[0], b[0]) })
	// The new log comes first: a broker would take a directory without one for a new store.
	logs := slices.DeleteFunc(slices.Clone(arriving), func(move [2]string) bool { return !strings.HasSuffix(move[1], layout.LogSuffix) })
	others := slices.DeleteFunc(arriving, func(move [2]string) bool { return slices.Contains(logs, move) })
	for _, step := range [][][2]string{logs, aside, others, {{layout.MetaName + rebuiltSuffix, layout.MetaName}}, {{oldMetaName, prefix + layout.MetaName}}} {
		if err := r.renameAll(step); err != nil {
			return "", err
		}
	}
	return r.dir.Path(prefix + reportName), r.discardRebuild()
}

// renameAll durably renames those of the files that were there when the directory was listed.
func (r *scanner) renameAll(moves [][2]string) error {
	for _, move := range moves {
		if !r.found.Has(move[0]) {
			continue
		}
		if err := r.dir.Rename(move[0], move[1]); err != nil {
			return err
		}
	}
	return r.dir.Sync()
}

func (r *scanner) discardRebuild() error {
	return r.dir.RemoveAll(func(name string) bool { return strings.HasSuffix(name, rebuiltSuffix) })
}

func contents(p []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(p)
		return err
	}
}

// packOf writes a pack with one run for each body.
func (r *scanner) packOf(g *segmentFile, file []byte, bodies []layout.Span) func(io.Writer) error {
	return func(w io.Writer) error {
		header := layout.PackHeader{
			Span: layout.Span{Start: g.Start, End: bodies[len(bodies)-1].End},
			Runs: int64(len(bodies)), Size: layout.PackHeaderSize + layout.PackedSize(bodies),
		}
		table := header.Encode(r.meta.Salt)
		offset := layout.PackHeaderSize + header.Runs*layout.PackEntrySize
		for _, body := range bodies {
			table = append(table, layout.EncodePackEntry(nil, r.meta.Salt, g.Start+uint64(len(table)), layout.Extent{Span: body, Offset: offset})...)
			offset += body.Length()
		}
		_, err := w.Write(table)
		for i := 0; i < len(bodies) && err == nil; i++ {
			place, _ := g.locate(bodies[i])
			_, err = w.Write(place.In(file))
		}
		return err
	}
}
