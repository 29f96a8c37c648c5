package org.oblivium.journal;

import java.util.Arrays;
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
    private @Nullable Object[] pages = new Object[0];

    /** The pages that no snapshot shares. */
    private @Nullable Object[] writable = new Object[0];

    private int usedPages;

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
        return page(pages, index >> PAGE_BITS);
    }

    final P writablePageOf(int index) {
        int number = index >> PAGE_BITS;
        P page = page(writable, number);
        return page == null ? claim(number) : page;
    }

    private P claim(int number) {
        if (number >= pages.length) {
            pages = Arrays.copyOf(pages, number + 1 + number / 4);
            writable = Arrays.copyOf(writable, pages.length);
        }
        usedPages += pages[number] == null ? 1 : 0;
        P page = copy(page(pages, number));
        pages[number] = page;
        writable[number] = page;
        return page;
    }

    @SuppressWarnings("unchecked") // Only pages are ever put in.
    private @Nullable P page(@Nullable Object[] all, int number) {
        return number < all.length ? (P) all[number] : null;
    }

    /** About how much heap the table takes. */
    long heapBytes() {
        return (long) usedPages * PAGE_SIZE * (declaration() == Op.DECLARE_LONGS ? Long.BYTES : Integer.BYTES);
    }

    final int pageCount() {
        return pages.length;
    }

    final void dropPages() {
        usedPages = 0;
        Arrays.fill(pages, null);
        Arrays.fill(writable, null);
    }

    final ChunkWriter record(int op) {
        return group.changes().putByte(op).putByte(id);
    }

    /** Takes another table's pages, which both then copy before they write. */
    void share(PagedTable<?> source) {
        pages = source.pages.clone();
        usedPages = source.usedPages;
        writable = new Object[pages.length];
        Arrays.fill(source.writable, null);
    }

    final Consumer<ChunkWriter> freeze() {
        @Nullable Object[] view = pages.clone();
        Arrays.fill(writable, null);
        return out -> {
            for (int number = 0; number < view.length; number++) {
                P page = page(view, number);
                if (page != null) {
                    save(number, page, out);
                }
            }
        };
    }
}
