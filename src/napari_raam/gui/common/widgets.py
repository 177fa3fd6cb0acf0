"""Small controls. Each takes a tooltip, shows users' text as plain text, and fits a narrow dock."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from qtpy.QtCore import QSignalBlocker, Qt, QTimer, Signal
from qtpy.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from napari_raam.gui.common.jobs import Jobs
from napari_raam.gui.common.notify import reported
from napari_raam.gui.common.remembered import recall, remember

NO_CLICK_FOCUS = Qt.FocusPolicy.TabFocus
"""A control that took the focus on a click would swallow the viewer's shortcuts from then on."""


def button(text: str, tip: str, action: Callable[[], object]) -> QPushButton:
    """Make a button. A `RaamError` from its action becomes a notification."""
    widget = QPushButton(text, focusPolicy=NO_CLICK_FOCUS)
    widget.setToolTip(tip)
    widget.clicked.connect(lambda *_: reported()(action)())
    return widget


def check(text: str, tip: str, checked: bool = False) -> QCheckBox:
    widget = QCheckBox(text, focusPolicy=NO_CLICK_FOCUS)
    widget.setToolTip(tip)
    widget.setChecked(checked)
    return widget


def combo(choices: Iterable[str], tip: str, current: str = "") -> QComboBox:
    widget = QComboBox(focusPolicy=NO_CLICK_FOCUS)
    widget.setToolTip(tip)
    widget.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(8)
    widget.addItems(list(choices))
    widget.setCurrentText(current)
    return widget


def label(text: str = "") -> QLabel:
    """Make a wrapping label that a long file name cannot widen."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(True)
    widget.setMinimumWidth(1)
    return widget


def listing(tip: str) -> QPlainTextEdit:
    """Make a small, scrolling box of lines that can be copied."""
    return QPlainTextEdit(readOnly=True, maximumHeight=110, toolTip=tip)


def row(*widgets: QWidget) -> QWidget:
    """Put widgets side by side."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


def table(columns: Sequence[str], tip: str) -> QTableWidget:
    """Make a read-only table in which a click selects a row."""
    widget = QTableWidget(0, len(columns))
    widget.setHorizontalHeaderLabels(list(columns))
    set_up_table(widget, tip)
    return widget


def set_up_table(widget: QTableView, tip: str) -> None:
    """Give any table that look and behaviour."""
    widget.setToolTip(tip)
    widget.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    widget.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    widget.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    # With the focus it would take the viewer's shortcuts as letters to search for.
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setWordWrap(False)
    widget.verticalHeader().hide()
    widget.verticalHeader().setDefaultSectionSize(22)
    widget.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    widget.horizontalHeader().setStretchLastSection(True)


def set_rows(widget: QTableWidget, rows: Sequence[Sequence[QTableWidgetItem]]) -> None:
    """Replace a table's items at once. One by one, each would have the columns measured again."""
    widget.setRowCount(len(rows))
    with QSignalBlocker(model := widget.model()):
        for number, items in enumerate(rows):
            for column, item in enumerate(items):
                widget.setItem(number, column, item)
    if rows:
        model.dataChanged.emit(model.index(0, 0), model.index(len(rows) - 1, widget.columnCount() - 1))


def fit_rows(widget: QTableView, most: int) -> None:
    """Make a table as high as its rows, up to `most` of them. An empty one is hidden."""
    rows = min(widget.model().rowCount(), most) * widget.verticalHeader().defaultSectionSize()
    widget.setFixedHeight(rows + widget.horizontalHeader().sizeHint().height() + 2 * widget.frameWidth() + 2)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setVisible(rows > 0)


def ask_path(parent: QWidget, title: str, kind: str = "file", patterns: str = "") -> Path | None:
    """Ask for a "file", a "folder" or a place to "save", starting where this question was last answered."""
    key = f"folders/{title}"
    start = recall(key, "")
    if kind == "folder":
        answer = QFileDialog.getExistingDirectory(parent, title, start)
    else:
        ask = QFileDialog.getSaveFileName if kind == "save" else QFileDialog.getOpenFileName
        answer = ask(parent, title, start, patterns)[0]
    if not answer:
        return None
    remember(key, answer if kind == "folder" else str(Path(answer).parent))
    return Path(answer)


class PathChoice(QWidget):
    """A "file" or "folder" that the user may choose or clear. `nothing` says what having none means."""

    chosen = Signal()

    def __init__(self, title: str, kind: str, tip: str, nothing: str) -> None:
        super().__init__()
        self.field = QLineEdit(placeholderText=nothing, toolTip=tip, clearButtonEnabled=True)
        self.field.findChild(QToolButton).setToolTip("Clear")
        self.browse = button(
            "…", f"Choose the {title.lower()}", lambda: self.choose(ask_path(self, title, kind))
        )
        self._path: Path | None = None
        self.field.editingFinished.connect(self._on_typed)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addWidget(self.field)
        layout.addWidget(self.browse)

    @property
    def path(self) -> Path | None:
        return self._path

    @path.setter
    def path(self, path: Path | None) -> None:
        self._path = path
        self.field.setText("" if path is None else str(path))

    def choose(self, path: Path | None) -> None:
        if path is not None:
            self.path = path.absolute()
            self.chosen.emit()

    def _on_typed(self) -> None:
        # File managers put quotes around a copied path.
        text = self.field.text().strip().strip('"')
        path = Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111 (that one can raise)
        if path != self._path:
            self.path = path
            self.chosen.emit()


class JobBar(QWidget):
    """The progress of a lane of jobs, with a cancel button. It shows once a job has taken a moment."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self.doing = label()
        self.bar = QProgressBar()
        self.bar.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.cancel = button("Cancel", "Stop this work; nothing is changed", jobs.cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 2, 6, 2)
        layout.addWidget(self.doing)
        layout.addWidget(row(self.bar, self.cancel))
        self._delay = QTimer(self, singleShot=True, interval=200)
        self._delay.timeout.connect(self.show)
        self.hide()
        jobs.progressed.connect(self._on_progress)
        jobs.idle.connect(self._on_idle)
        self._jobs = jobs

    def let_go(self) -> None:
        """Stop following a lane that lives longer than the bar."""
        self._jobs.progressed.disconnect(self._on_progress)
        self._jobs.idle.disconnect(self._on_idle)

    def _on_progress(self, share: float, doing: str) -> None:
        self.doing.setText(doing)
        self.bar.setValue(round(100 * share))
        if self.isHidden() and not self._delay.isActive():
            self._delay.start()

    def _on_idle(self) -> None:
        self._delay.stop()
        self.hide()
