/** An audit's results as a page, as JSON and as a few lines for a terminal. */
@NullMarked
package org.oblivium.proxy.audit.report;

import org.jspecify.annotations.NullMarked;
