/** The block accesses that an audit plays. */
@NullMarked
package org.oblivium.proxy.audit.workload;

import org.jspecify.annotations.NullMarked;
