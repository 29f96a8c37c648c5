package example;

import java.util.List;
import org.oblivium.spi.Blueprint;
import org.oblivium.spi.Geometry;
import org.oblivium.spi.SchemeProvider;
import org.oblivium.spi.SettingException;
import org.oblivium.spi.Settings;
import org.oblivium.spi.StoreNeed;

/** Registers {@code linear-scan}. */
public final class LinearScanProvider implements SchemeProvider {
    private static final int MOST_ACCESSES = 1000;
    private static final int MOST_BYTES = 16 << 20;

    @Override
    public String name() {
        return "linear-scan";
    }

    @Override
    public String leaks() {
        return "nothing more";
    }

    @Override
    public List<String> settingNames() {
        return List.of();
    }

    @Override
    public Geometry defaultGeometry(Geometry usual) {
        return new Geometry(256, usual.blockSize());
    }

    @Override
    public Blueprint configure(Geometry geometry, Settings settings) {
        SettingException.checkRange("capacity", geometry.capacity(), 1, MOST_BYTES / geometry.blockSize());
        return new Blueprint(
                MOST_ACCESSES,
                new StoreNeed.Slots(geometry.blockSize(), geometry.capacity(), false),
                context -> new LinearScan(geometry, context.tables()));
    }
}
