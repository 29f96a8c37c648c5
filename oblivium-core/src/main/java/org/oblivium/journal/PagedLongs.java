package org.oblivium.journal;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.oblivium.spi.LongTable;

final class PagedLongs extends PagedTable<long[]> implements LongTable {
    PagedLongs(TableGroup group, int id) {
        super(group, id);
    }

    @Override
    public long get(int index) {
        long[] page = pageOf(index);
        return page == null ? 0 : page[index & PAGE_MASK];
    }

    @Override
    public void set(int index, long value) {
        if (get(index) != value) {
            writablePageOf(index)[index & PAGE_MASK] = value;
            record(Op.SET).putInt(index).putLong(value);
        }
    }

    @Override
    int declaration() {
        return Op.DECLARE_LONGS;
    }

    @Override
    long[] copy(long @Nullable [] page) {
        return page == null ? new long[PAGE_SIZE] : page.clone();
    }

    @Override
    void save(int number, long[] page, ChunkWriter out) {
        out.putByte(Op.SET_PAGE).putByte(id).putInt(number << PAGE_BITS);
        Arrays.stream(page).forEach(out::putLong);
    }

    @Override
    void replay(int op, ChunkReader in) {
        int index = in.getInt();
        long[] page = writablePageOf(index);
        if (op == Op.SET) {
            page[index & PAGE_MASK] = in.getLong();
        } else {
            Arrays.setAll(page, i -> in.getLong());
        }
    }
}
