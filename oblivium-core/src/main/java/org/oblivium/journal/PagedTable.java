package org.oblivium.journal;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An array in pages that are made on demand and copied on write. Freezing it for a snapshot copies only the list of
 * pages, so it takes microseconds; each page is then copied when it next changes.
 *
 * @param <P> the array type of a page
 */
abstract sealed class PagedTable<P> permits PagedInts, PagedLongs, PagedBytes {
    static final int PAGE_BITS = 10;
    static final int PAGE_SIZE = 1 << PAGE_BITS;
    static final int PAGE_MASK = PAGE_SIZE - 1;

    final TableGroup group;
    final int id;
    private final List<@Nullable P> pages = new ArrayList<>();
    private final BitSet frozen = new BitSet();

    PagedTable(TableGroup group, int id) {
        this.group = group;
        this.id = id;
    }

    /** The code that declares a table of this kind. */
    abstract int declaration();

    /** A copy of the page, or an empty page for null. */
    abstract P copy(@Nullable P page);

    /** Writes the changes that rebuild one page. */
    abstract void save(int number, P page, ChunkWriter out);

    /** Applies one recorded change without recording it again. */
    abstract void replay(int op, ChunkReader in);

    final @Nullable P pageOf(int index) {
        int number = index >> PAGE_BITS;
        return number < pages.size() ? pages.get(number) : null;
    }

    final P writablePageOf(int index) {
        int number = index >> PAGE_BITS;
        while (pages.size() <= number) {
            pages.add(null);
        }
        P page = pages.get(number);
        if (page == null || frozen.get(number)) {
            page = copy(page);
            pages.set(number, page);
            frozen.clear(number);
        }
        return page;
    }

    final int pageCount() {
        return pages.size();
    }

    final void dropPages() {
        pages.clear();
        frozen.clear();
    }

    final ChunkWriter record(int op) {
        return group.changes().putByte(op).putByte(id);
    }

    final Consumer<ChunkWriter> freeze() {
        List<@Nullable P> view = new ArrayList<>(pages);
        frozen.set(0, pages.size());
        return out -> {
            for (int number = 0; number < view.size(); number++) {
                P page = view.get(number);
                if (page != null) {
                    save(number, page, out);
                }
            }
        };
    }
}
