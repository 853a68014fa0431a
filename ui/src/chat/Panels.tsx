import { Dialog } from "../components/Dialog";
import { LongText } from "../components/LongText";
import { CorrectionDialog, RememberDialog } from "../memory/dialogs";
import { ChatSettingsDialog } from "./ChatSettingsDialog";
import { closePanel, usePanel } from "./panel";
import { ReceiptDialog } from "./ReceiptDialog";
import { SourceDialog } from "./SourceDialog";

export function Panels() {
  const { panel } = usePanel();
  switch (panel?.show) {
    case "source":
      return <SourceDialog source={panel.source} onClose={closePanel} />;
    case "receipt":
      return <ReceiptDialog messageId={panel.messageId} onClose={closePanel} />;
    case "attachment":
      return (
        <Dialog place="side" title={panel.name} onClose={closePanel}>
          <LongText text={panel.text} />
        </Dialog>
      );
    case "remember":
      return <RememberDialog text={panel.text} onClose={closePanel} />;
    case "correction":
      return <CorrectionDialog questions={panel.questions} answer={panel.answer} onClose={closePanel} />;
    case "settings":
      return <ChatSettingsDialog onClose={closePanel} />;
    case undefined:
      return null;
  }
}
