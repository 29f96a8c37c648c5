package org.oblivium.ycsb;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import site.ycsb.measurements.exporter.TextMeasurementsExporter;

/** YCSB's text report, and then exit code 1 if an operation or a check of the data has failed. YCSB itself gives 0. */
public final class StrictExporter extends TextMeasurementsExporter {
    private static final String OUTCOME = "Return=";

    private final List<String> failures = new ArrayList<>();
    private boolean succeeded;

    public StrictExporter(OutputStream out) {
        super(out);
    }

    @Override
    public void write(String operation, String measurement, int count) throws IOException {
        super.write(operation, measurement, count);
        if (measurement.equals(OUTCOME + "OK")) {
            succeeded = true;
        } else if (measurement.startsWith(OUTCOME)) {
            failures.add(count + " of " + operation + " gave " + measurement.substring(OUTCOME.length()));
        }
    }

    @Override
    public void close() throws IOException {
        super.close();
        if (!failures.isEmpty() || !succeeded) {
            System.err.println("ycsb: " + (failures.isEmpty() ? "no operation was done" : String.join(", ", failures)));
            System.exit(1);
        }
    }
}
