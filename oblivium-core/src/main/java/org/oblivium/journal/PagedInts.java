package org.oblivium.journal;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.IntTable;

final class PagedInts extends PagedTable<int[]> implements IntTable {
    PagedInts(TableGroup group, int id) {
        super(group, id);
    }

    @Override
    public int get(int index) {
        int[] page = pageOf(index);
        return page == null ? 0 : page[index & PAGE_MASK];
    }

    @Override
    public void set(int index, int value) {
        if (get(index) != value) {
            writablePageOf(index)[index & PAGE_MASK] = value;
            record(Op.SET).putInt(index).putInt(value);
        }
    }

    @Override
    int declaration() {
        return Op.DECLARE_INTS;
    }

    @Override
    int[] copy(int @Nullable [] page) {
        return page == null ? new int[PAGE_SIZE] : page.clone();
    }

    @Override
    void save(int number, int[] page, ChunkWriter out) {
        out.putByte(Op.SET_PAGE).putByte(id).putInt(number << PAGE_BITS);
        Arrays.stream(page).forEach(out::putInt);
    }

    @Override
    void replay(int op, ChunkReader in) {
        int index = in.getInt();
        int[] page = writablePageOf(index);
        if (op == Op.SET) {
            page[index & PAGE_MASK] = in.getInt();
        } else {
            Arrays.setAll(page, i -> in.getInt());
        }
    }
}
