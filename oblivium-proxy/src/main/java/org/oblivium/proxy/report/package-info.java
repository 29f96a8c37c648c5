/** Charts as SVG, and JSON, for the sub-commands that write reports. */
@NullMarked
package org.oblivium.proxy.report;

import org.jspecify.annotations.NullMarked;
