/** What the proxy needs of rounds beyond the supported API. It may change in any release. */
@NullMarked
package org.oblivium.round.internal;

import org.jspecify.annotations.NullMarked;
