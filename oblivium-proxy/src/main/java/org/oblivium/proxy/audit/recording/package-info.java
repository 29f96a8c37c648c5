/** Runs a scheme through the real round driver, and keeps what its store saw. */
@NullMarked
package org.oblivium.proxy.audit.recording;

import org.jspecify.annotations.NullMarked;
