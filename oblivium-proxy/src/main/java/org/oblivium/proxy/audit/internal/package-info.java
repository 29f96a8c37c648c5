/** The live audit, which watches real proxies, and the parts that it shares with the in-memory audit. */
@NullMarked
package org.oblivium.proxy.audit.internal;

import org.jspecify.annotations.NullMarked;
